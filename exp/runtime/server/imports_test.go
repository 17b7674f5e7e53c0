package server_test

import (
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func dependenciesOf(t *testing.T, packages ...string) []string {
	t.Helper()
	listed, err := exec.CommandContext(t.Context(), "go", append([]string{"list", "-deps"}, packages...)...).Output()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(string(listed)).To(ContainSubstring("exp/runtime/catalog"))
	return strings.Fields(string(listed))
}

func TestTheServerNeedsNoKubernetesClientAndNoPrometheus(t *testing.T) {
	t.Parallel()
	NewWithT(t).Expect(dependenciesOf(t, ".")).NotTo(ContainElement(Or(
		HavePrefix("sigs.k8s.io/controller-runtime"), HavePrefix("k8s.io/client-go"), HavePrefix("github.com/prometheus"),
		HaveSuffix("runtime/client"), HaveSuffix("runtime/registry"))))
}

func TestTheCoreKnowsNoHookVersionAndNoClusterAPI(t *testing.T) {
	t.Parallel()
	NewWithT(t).Expect(dependenciesOf(t, ".", "../catalog", "../registry", "../client")).NotTo(ContainElement(Or(
		ContainSubstring("exp/runtime/hooks/api"), HavePrefix("sigs.k8s.io/cluster-api"), ContainSubstring("runtime-sdk/api/"))))
}
