package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
)

func TestKubeconfigIsBounded(t *testing.T) {
	const valid = "clusters: [{name: a, cluster: {server: 'https://127.0.0.1:1'}}]\ncontexts: [{name: a, context: {cluster: a}}]\ncurrent-context: a\n"
	load := func(content string) error {
		path := filepath.Join(t.TempDir(), "kubeconfig")
		NewWithT(t).Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
		t.Setenv("KUBECONFIG", path)
		_, err := cli.AddKubeconfigFlags(&cobra.Command{}).Load()
		return err
	}
	g := NewWithT(t)
	g.Expect(load(valid)).To(Succeed())
	g.Expect(load(valid+"current-context: a\n")).To(Succeed(), "kubectl accepts a duplicate field")
	g.Expect(load(valid + "a: &a " + strings.Repeat("x", 1<<19) + "\nb: [" + strings.Repeat("*a,", 50) + "]")).To(MatchError(ContainSubstring("aliases expand")))
	g.Expect(load(valid + strings.Repeat("#", 20<<20))).To(MatchError(ContainSubstring("larger than 20 MiB")))
}
