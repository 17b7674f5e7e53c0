package author_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/call"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/check"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/diff"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/discover"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/newproject"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/render"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockext"
)

const (
	success     = mockext.Pass
	prodCluster = "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata: {name: prod}\n"
)

type result struct {
	Status      int
	Out, Errors string
}

// run runs a command line in this process. It is split at spaces.
func run(t *testing.T, stdin string, line ...string) result {
	t.Helper()
	var out, errs strings.Builder
	root := cli.NewRoot(call.New(), check.New(), diff.New(), discover.New(), newproject.New(), render.New())
	root.SetArgs(strings.Fields(strings.Join(line, " ")))
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&out)
	root.SetErr(&errs)
	status := cli.Run(t.Context(), root)
	return result{Status: status, Out: out.String(), Errors: errs.String()}
}

func exit(status int, printed ...string) types.GomegaMatcher {
	matchers := []types.GomegaMatcher{HaveField("Status", status)}
	for _, text := range printed {
		matchers = append(matchers, WithTransform(func(r result) string { return r.Out + r.Errors }, ContainSubstring(text)))
	}
	return And(matchers...)
}

func decoded[T any](t *testing.T, r result) (report T) {
	t.Helper()
	NewWithT(t).Expect(json.Unmarshal([]byte(r.Out), &report)).To(Succeed(), "%+v", r)
	return report
}

func file(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	NewWithT(t).Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}

// serve returns the TARGET of a new HTTPS server.
func serve(t *testing.T, handler http.Handler) string {
	extension := mockext.NewWithOptions(t, mockext.Options{Handler: handler})
	return "--url " + extension.URL() + " --ca-file " + file(t, "ca.crt", string(extension.CA()))
}

var offer, handwritten, says, saysWith = mockext.Offer, mockext.Routes, mockext.Says, mockext.SaysWith

// single is an extension with the one handler h.
func single(hook string, handler http.HandlerFunc) http.Handler {
	return handwritten(offer("h", hook), map[string]http.HandlerFunc{strings.ToLower(hook) + "/h": handler})
}

// patching answers with a patch for the sample's control plane template.
func patching(patch string) string {
	patchType := "JSONMergePatch"
	if strings.HasPrefix(patch, "[") {
		patchType = "JSONPatch"
	}
	encoded, _ := json.Marshal([]byte(patch))
	return `{"status":"Success","items":[{"uid":"fake-item-2","patchType":"` + patchType + `","patch":` + string(encoded) + `}]}`
}
