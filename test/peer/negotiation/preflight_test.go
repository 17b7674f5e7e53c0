package negotiation

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
	upstreamv1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/cluster-api/runtime-sdk-peer/upstream"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/capi-runtime/runtime-sdk/test/peer/kit"
)

func TestPreflightWithUpstreamsCRDAndDocument(t *testing.T) {
	g := NewWithT(t)
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api").Output()
	g.Expect(err).NotTo(HaveOccurred())
	module := strings.TrimSpace(string(listed))
	// The one document that upstream's module carries. It has GeneratePatches and ValidateTopology.
	document := filepath.Join(module, "docs/proposals/images/topology-mutation-hook/runtime-sdk-openapi.yaml")
	binary := kit.Build(t, ".")
	env := kit.StartEnv(t, func(env *envtest.Environment) {
		env.CRDDirectoryPaths = []string{filepath.Join(module, "core/config/crd/bases/runtime.cluster.x-k8s.io_extensionconfigs.yaml")}
	})
	preflight := func(args ...string) (int, string) {
		cmd := exec.CommandContext(t.Context(), binary, append([]string{"preflight", "--kubeconfig", env.Kubeconfig}, args...)...)
		output, _ := cmd.CombinedOutput()
		return cmd.ProcessState.ExitCode(), strings.Join(strings.Fields(string(output)), " ")
	}

	scheme := runtime.NewScheme()
	g.Expect(upstreamv1.AddToScheme(scheme)).To(Succeed())
	api, err := client.New(env.Config, client.Options{Scheme: scheme})
	g.Expect(err).NotTo(HaveOccurred())
	url, ca := serveV1alpha2(t)
	config := upstream.Config("ext", url, ca)
	g.Expect(api.Create(t.Context(), config)).To(Succeed())
	status, output := preflight()
	g.Expect(output).To(ContainSubstring("Unknown ext never discovered"))
	g.Expect(status).To(Equal(1))

	config.Status.Handlers = upstream.Register(t, upstream.NewClient(t, nil), config)
	patches := *config.Status.Handlers[0].DeepCopy()
	patches.Name, patches.RequestHook.Hook = "patches.ext", "GeneratePatches"
	config.Status.Handlers = append(config.Status.Handlers, patches)
	g.Expect(api.Status().Update(t.Context(), config)).To(Succeed())
	status, output = preflight()
	g.Expect(output).To(Equal("Extensions: 1. Fine: 3, deprecated: 0, would break: 0, unknown: 0."))
	g.Expect(status).To(BeZero())

	status, output = preflight("--openapi", document)
	g.Expect(output).To(And(ContainSubstring("Breaks ext backup"), HaveSuffix("Fine: 1, deprecated: 0, would break: 2, unknown: 0.")))
	g.Expect(status).To(Equal(1))
}
