package preflight_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/openapi"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/preflight"
	"github.com/capi-runtime/runtime-sdk/internal/sandbox/manifests"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
	v1 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v1"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
)

func documentOf(t *testing.T, adds ...func(*runtimecatalog.Catalog) error) string {
	t.Helper()
	g := NewWithT(t)
	catalog := runtimecatalog.New()
	for _, add := range adds {
		g.Expect(add(catalog)).To(Succeed())
	}
	document, err := openapi.Build(catalog, openapi.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	encoded, err := yaml.Marshal(document)
	g.Expect(err).NotTo(HaveOccurred())
	path := filepath.Join(t.TempDir(), "openapi.yaml")
	g.Expect(os.WriteFile(path, encoded, 0o600)).To(Succeed())
	return path
}

func discovered(status metav1.ConditionStatus, message string) []metav1.Condition {
	return []metav1.Condition{{
		Type: runtimev1.DiscoveredCondition, Status: status, Reason: "Test", Message: message, ObservedGeneration: 1, LastTransitionTime: metav1.Now(),
	}}
}

func serving(apiVersion, hook string) runtimev1.ExtensionConfigStatus {
	return runtimev1.ExtensionConfigStatus{
		Conditions: discovered(metav1.ConditionTrue, ""),
		Handlers:   []runtimev1.ExtensionHandler{{Name: "h.ext", RequestHook: hooks.HookReference{APIVersion: apiVersion, Hook: hook}}},
	}
}

func TestPreflight(t *testing.T) {
	env := testenv.Start(t)
	run := func(t *testing.T, args ...string) (int, string) {
		var out bytes.Buffer
		root := cli.NewRoot(preflight.New())
		root.SetOut(&out)
		root.SetErr(&out)
		root.SetArgs(append([]string{"preflight", "--kubeconfig", env.Kubeconfig}, args...))
		return cli.Run(t.Context(), root), strings.Join(strings.Fields(out.String()), " ")
	}
	register := func(t *testing.T, status runtimev1.ExtensionConfigStatus) *runtimev1.ExtensionConfig {
		g := NewWithT(t)
		config := &runtimev1.ExtensionConfig{ObjectMeta: metav1.ObjectMeta{Name: "ext"}}
		config.Spec.ClientConfig.URL = "https://127.0.0.1:1"
		g.Expect(env.Client.Create(t.Context(), config)).To(Succeed())
		t.Cleanup(func() { g.Expect(env.Client.Delete(context.WithoutCancel(t.Context()), config)).To(Succeed()) })
		config.Status = status
		g.Expect(env.Client.Status().Update(t.Context(), config)).To(Succeed())
		return config
	}

	g := NewWithT(t)
	status, output := run(t)
	g.Expect(output).To(ContainSubstring("has no ExtensionConfig CRD"))
	g.Expect(status).To(Equal(cli.ExitFailed))

	options := envtest.CRDInstallOptions{MaxTime: 2 * time.Minute}
	options.CRDs = append(options.CRDs, manifests.ExtensionConfigCRD())
	g.Expect(envtest.InstallCRDs(env.Config, options)).Error().NotTo(HaveOccurred())
	status, output = run(t, "-o", "json")
	g.Expect(output).To(MatchJSON(`{"extensions":0,"findings":[]}`))
	g.Expect(status).To(BeZero())

	const builtIn, owned = hooks.Group + "/", "test.example.com/"
	upstreamLike, deprecating, removing := documentOf(t, v1alpha1.AddToCatalog), documentOf(t, v1.AddToCatalog, v2.AddToCatalog), documentOf(t, v2.AddToCatalog)
	lost := serving(builtIn+"v1alpha1", "BeforeClusterCreate")
	lost.Conditions = discovered(metav1.ConditionFalse, "refused\x1b[2J")
	for name, tc := range map[string]struct {
		stored runtimev1.ExtensionConfigStatus
		args   []string
		status int
		want   string
	}{
		"served, named in any case": {serving(builtIn+"v1alpha1", "generatePatches"), nil, 0, "Extensions: 1. Fine: 1, deprecated: 0, would break: 0, unknown: 0."},
		"no handlers":               {runtimev1.ExtensionConfigStatus{Conditions: discovered(metav1.ConditionTrue, "")}, nil, 0, "unknown: 0."},
		"hook gone":                 {serving(builtIn+"v1alpha1", "BeforeLunch"), []string{"--allow-unknown"}, 1, "Breaks ext h " + builtIn + "v1alpha1/BeforeLunch the target release does not have this hook"},
		"version too new":           {serving(builtIn+"v1alpha2", "BeforeClusterCreate"), []string{"--openapi", upstreamLike}, 1, "only at v1alpha1"},
		"deprecated":                {serving(owned+"v1", "BeforeBackup"), []string{"--openapi", upstreamLike, "--openapi", deprecating}, 0, "Deprecated ext h test.example.com/v1/BeforeBackup use v2; earliest removal: v1.7, 2027-03-01"},
		"version gone":              {serving(owned+"v1", "BeforeBackup"), []string{"--openapi", removing, "-o", "json"}, 1, `"handler": "h", "hook": "test.example.com/v1/BeforeBackup", "verdict": "Breaks"`},
		"another owner's group":     {serving(owned+"v2", "BeforeBackup"), nil, 1, "Unknown ext h test.example.com/v2/BeforeBackup the target release does not describe this group"},
		"never discovered":          {runtimev1.ExtensionConfigStatus{}, nil, 1, "Unknown ext never discovered"},
		"unknown, allowed":          {runtimev1.ExtensionConfigStatus{}, []string{"--allow-unknown"}, 0, "unknown: 1."},
		"last discovery failed":     {lost, nil, 1, `may have changed: refused\x1b[2J`},
		"two targets for one group": {lost, []string{"--openapi", removing, "--openapi", deprecating}, 2, "two --openapi documents describe the group"},
		"no such file":              {lost, []string{"--openapi", "missing.yaml"}, 2, "missing.yaml: no such file"},
	} {
		t.Run(name, func(t *testing.T) {
			register(t, tc.stored)
			status, output := run(t, tc.args...)
			NewWithT(t).Expect(output).To(ContainSubstring(tc.want))
			NewWithT(t).Expect(status).To(Equal(tc.status))
		})
	}

	t.Run("spec changed since discovery", func(t *testing.T) {
		g := NewWithT(t)
		config := register(t, serving(builtIn+"v1alpha1", "BeforeClusterCreate"))
		config.Spec.ClientConfig.URL = "https://127.0.0.1:2"
		g.Expect(env.Client.Update(t.Context(), config)).To(Succeed())
		status, output := run(t)
		g.Expect(output).To(ContainSubstring("not discovered since its spec changed"))
		g.Expect(status).To(Equal(cli.ExitFailed))
	})

	t.Run("a cluster that serves only v1alpha1", func(t *testing.T) {
		g := NewWithT(t)
		crd := manifests.ExtensionConfigCRD()
		config := register(t, serving(builtIn+"v1alpha1", "BeforeClusterCreate"))
		serveV1beta2 := func(served bool) {
			index := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == "v1beta2" })
			patch := fmt.Appendf(nil, `[{"op":"replace","path":"/spec/versions/%d/served","value":%t}]`, index, served)
			g.Expect(env.Client.Patch(t.Context(), crd, client.RawPatch(types.JSONPatchType, patch))).To(Succeed())
			g.Eventually(func() bool { return env.Client.Get(t.Context(), client.ObjectKeyFromObject(config), config) == nil }, time.Minute).Should(Equal(served))
		}
		serveV1beta2(false)
		defer serveV1beta2(true)
		status, output := run(t)
		g.Expect(output).To(ContainSubstring("Fine: 1,"))
		g.Expect(status).To(BeZero())
	})
}
