package main

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
)

// readmeBlock returns the README's first code block in the given language, after the heading of this example.
func readmeBlock(g Gomega, language string) string {
	readme, err := os.ReadFile("../../README.md")
	g.Expect(err).NotTo(HaveOccurred())
	_, section, _ := strings.Cut(string(readme), "## A gate in Go")
	_, rest, found := strings.Cut(section, "```"+language+"\n")
	g.Expect(found).To(BeTrue(), "the README has no %s block", language)
	block, _, _ := strings.Cut(rest, "```")
	return block
}

func TestREADMEShowsThisProgram(t *testing.T) {
	g := NewWithT(t)
	source, err := os.ReadFile("main.go")
	g.Expect(err).NotTo(HaveOccurred())
	_, withoutComment, _ := strings.Cut(string(source), "\n")
	g.Expect(readmeBlock(g, "go")).To(Equal(withoutComment))
}

func TestREADMEShowsAnExtensionConfigWithKnownFields(t *testing.T) {
	g := NewWithT(t)
	var config runtimev1.ExtensionConfig
	g.Expect(yaml.UnmarshalStrict([]byte(readmeBlock(g, "yaml")), &config)).To(Succeed())
	g.Expect(config.GroupVersionKind()).To(Equal(runtimev1.GroupVersion.WithKind("ExtensionConfig")))
	g.Expect(config.Annotations).To(HaveKey(runtimev1.InjectCAFromSecretAnnotation))
}

func TestHandlerBlocksUntilTheClusterHasAnOwner(t *testing.T) {
	g := NewWithT(t)
	request := &hooksv1.BeforeClusterCreateRequest{}
	var blocked, passed hooksv1.BeforeClusterCreateResponse

	g.Expect(requireOwner(t.Context(), request, &blocked)).To(Succeed())
	g.Expect(blocked.RetryAfterSeconds).To(BeNumerically(">", 0))
	g.Expect(readmeBlock(g, "console")).To(ContainSubstring(blocked.Message))

	request.Cluster.Labels = map[string]string{"owner": "team-a"}
	g.Expect(requireOwner(t.Context(), request, &passed)).To(Succeed())
	g.Expect(passed.RetryAfterSeconds).To(BeZero())
}
