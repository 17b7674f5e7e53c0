package author_test

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/capi-runtime/runtime-sdk/internal/certs"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cmd/call"
	"github.com/capi-runtime/runtime-sdk/internal/cmd/check"
	"github.com/capi-runtime/runtime-sdk/internal/cmd/diff"
	"github.com/capi-runtime/runtime-sdk/internal/cmd/discover"
	"github.com/capi-runtime/runtime-sdk/internal/cmd/newproject"
	"github.com/capi-runtime/runtime-sdk/internal/testpki"
)

const (
	stockVersion = "hooks.runtime.cluster.x-k8s.io/v1alpha1"
	success      = `{"status":"Success"}`
	prodCluster  = "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata: {name: prod}\n"
)

type result struct {
	Status      int
	Out, Errors string
}

// run runs a command line in this process. It is split at spaces.
func run(t *testing.T, stdin string, line ...string) result {
	t.Helper()
	var out, errs strings.Builder
	root := cli.NewRoot(call.New(), check.New(), diff.New(), discover.New(), newproject.New())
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
func serve(t *testing.T, handler http.Handler) string { return serveAs(t, testpki.Leaf(t), handler) }

func serveAs(t *testing.T, leaf certs.Leaf, handler http.Handler) string {
	return "--url " + testpki.Serve(t, leaf, handler).URL + " --ca-file " + file(t, "ca.crt", string(leaf.CA))
}

// offer is an entry of a Discovery answer, with any further members.
func offer(name, hook string, members ...string) string {
	return `{` + strings.Join(append(members, `"name":"`+name+`","requestHook":{"apiVersion":"`+stockVersion+`","hook":"`+hook+`"}`), ",") + `}`
}

// handwritten is an extension that owes nothing to our server. Each route is a path below the version.
func handwritten(offers string, routes map[string]http.HandlerFunc) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /"+stockVersion+"/discovery", says(`{"status":"Success","handlers":[`+offers+`]}`))
	for path, handler := range routes {
		mux.Handle("POST /"+stockVersion+"/"+path, handler)
	}
	return mux
}

// single is an extension with the one handler h.
func single(hook string, handler http.HandlerFunc) http.Handler {
	return handwritten(offer("h", hook), map[string]http.HandlerFunc{strings.ToLower(hook) + "/h": handler})
}

func says(body string) http.HandlerFunc { return saysWith(http.StatusOK, body) }

func saysWith(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	}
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
