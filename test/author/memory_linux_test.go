//go:build !race

// The generated extension is built without the race detector anyway, so make test-limits runs this.

package author_test

import (
	"bytes"
	"compress/gzip"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
	"github.com/capi-runtime/runtime-sdk/internal/wire/certs"
)

const (
	patchesPath = "generatepatches/generate-patches"
	createPath  = "beforeclustercreate/before-cluster-create"
)

// list returns count copies of a JSON value, separated by commas.
func list(value string, count int) string {
	return strings.TrimSuffix(strings.Repeat(value+",", count), ",")
}

// largeTopology is a request of 19 MiB with 1,000 templates and 800,000 values, which the generated handler patches.
func largeTopology() string {
	commands := list(`"`+strings.Repeat("x", 21)+`"`, 820)
	template := `{"apiVersion":"bootstrap.cluster.x-k8s.io/v1beta2","kind":"%s","spec":{"template":{"spec":{"preKubeadmCommands":[` + commands + `]}}}}`
	item := `{"uid":"1","object":` + template + `}`
	return `{"items":[` + list(fmt.Sprintf(item, "KubeadmConfigTemplate"), 10) + "," + list(fmt.Sprintf(item, "OtherTemplate"), 990) + `]}`
}

// withFiles is a request with one template, which has a number of empty files.
func withFiles(count int) string {
	return `{"items":[{"object":{"apiVersion":"bootstrap.cluster.x-k8s.io/v1beta2","kind":"KubeadmConfigTemplate",
		"spec":{"template":{"spec":{"files":[` + list("{}", count) + `]}}}}}]}`
}

// TestMemoryLimit sends large requests to a generated extension, and compares the peak memory of its process with
// the limit in its Deployment.
func TestMemoryLimit(t *testing.T) {
	project := filepath.Join(t.TempDir(), "new")
	NewWithT(t).Expect(run(t, "", "new limited --hooks BeforeClusterCreate,GeneratePatches --dir", project, "--sdk-path", testenv.Root())).To(exit(0))
	runIn(t, project, "make", "build")
	binary := filepath.Join(project, "bin", "limited")
	manifest, err := os.ReadFile(filepath.Join(project, "config", "default", "deployment.yaml"))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	var deployment appsv1.Deployment
	NewWithT(t).Expect(yaml.Unmarshal(manifest, &deployment)).To(Succeed())
	limit := deployment.Spec.Template.Spec.Containers[0].Resources.Limits.Memory()

	const tooLarge, tooManyValues = "needs about", "more than 50000 values"
	topology := largeTopology()
	for name, c := range map[string]struct {
		path, body string
		callers    int
		// encoding is "chunked", "gzip" or empty.
		encoding string
		// refusal is set if the request can never be served.
		refusal string
	}{
		"one large topology":                      {path: patchesPath, body: topology, callers: 1},
		"100 large topologies":                    {path: patchesPath, body: topology, callers: 100},
		"100 large topologies in chunks":          {path: patchesPath, body: topology, callers: 100, encoding: "chunked"},
		"100 compressed topologies":               {path: patchesPath, body: topology, callers: 100, encoding: "gzip"},
		"3 MiB of empty items":                    {path: patchesPath, body: `{"items":[` + list("{}", 999_000) + `]}`, callers: 1, refusal: tooLarge},
		"3 MiB of empty workers":                  {path: createPath, body: `{"cluster":{"spec":{"topology":{"workers":{"machineDeployments":[` + list("{}", 999_000) + `]}}}}}`, callers: 1, refusal: tooLarge},
		"3 MiB of empty files":                    {path: patchesPath, body: withFiles(999_000), callers: 1, refusal: tooManyValues},
		"the most files that a template can have": {path: patchesPath, body: withFiles(49_900), callers: 1},
		"100 short lists of empty workers":        {path: createPath, body: `{"cluster":{"spec":{"topology":{"workers":{"machineDeployments":[` + list("{}", 20_000) + `]}}}}}`, callers: 100},
		"20 messages of 19 MiB":                   {path: createPath, body: `{"cluster":{"metadata":{"annotations":{"example.com/hold":"` + strings.Repeat("<", 19<<20) + `"}}}}`, callers: 20},
	} {
		t.Run(name, func(t *testing.T) {
			// On a busy machine, this test is itself a slow caller.
			g, extension := NewWithT(t), start(t, binary, "--read-timeout", "2m")
			post := poster(t, extension)
			body, header := []byte(c.body), http.Header{}
			if c.encoding == "gzip" {
				body = compress(g, body)
				header.Set("Content-Encoding", "gzip")
			}
			responses, errs := make([]hooks.CommonResponse, c.callers), make([]error, c.callers)
			var callers sync.WaitGroup
			for i := range c.callers {
				var reader io.Reader = bytes.NewReader(body)
				if c.encoding == "chunked" {
					reader = io.MultiReader(reader)
				}
				// The first caller waits long enough to be served. The others give up soon, which keeps the test short.
				timeout := "?timeout=4s"
				if i == 0 {
					timeout = "?timeout=30s"
				}
				callers.Go(func() { responses[i], errs[i] = post(c.path+timeout, header, reader) })
			}
			for range 10 {
				g.Expect(post(createPath, http.Header{}, strings.NewReader(`{}`))).To(HaveField("Status", hooks.StatusSuccess), "small requests are served meanwhile")
			}
			callers.Wait()

			peak := peakMemory(t, extension.PID())
			t.Logf("The peak was %d MiB.", peak>>20)
			g.Expect(peak).To(BeNumerically("<", limit.Value()))
			g.Expect(errs).To(HaveEach(Succeed()), "failurePolicy Ignore would skip a request that gets no HTTP 200")
			served := HaveField("Status", hooks.StatusSuccess)
			failedWith := func(cause string) OmegaMatcher {
				return And(HaveField("Status", hooks.StatusFailure), HaveField("Message", ContainSubstring(cause)))
			}
			if c.refusal != "" {
				g.Expect(responses).To(HaveEach(failedWith(c.refusal)))
			} else {
				g.Expect(responses).To(And(ContainElement(served), HaveEach(Or(served, failedWith("is overloaded"), failedWith("deadline exceeded")))))
			}
		})
	}
}

func compress(g Gomega, data []byte) []byte {
	var compressed bytes.Buffer
	writer, err := gzip.NewWriterLevel(&compressed, gzip.BestSpeed)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(writer.Write(data)).To(Equal(len(data)))
	g.Expect(writer.Close()).To(Succeed())
	return compressed.Bytes()
}

// poster returns a function that calls a handler. Any HTTP status but 200 is an error.
func poster(t *testing.T, extension running) func(path string, header http.Header, body io.Reader) (hooks.CommonResponse, error) {
	ca, err := os.ReadFile(extension.caFile)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	roots, err := certs.ParsePool(ca)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	t.Cleanup(client.CloseIdleConnections)
	return func(path string, header http.Header, body io.Reader) (response hooks.CommonResponse, err error) {
		request, err := http.NewRequest(http.MethodPost, extension.url+"/"+hooks.Group+"/v1alpha1/"+path, body)
		if err != nil {
			return response, err
		}
		request.Header = header
		answer, err := client.Do(request)
		if err != nil {
			return response, err
		}
		defer answer.Body.Close()
		if err = json.NewDecoder(answer.Body).Decode(&response); answer.StatusCode != http.StatusOK {
			err = fmt.Errorf("%s: %s", answer.Status, response.Message)
		}
		return response, err
	}
}

func peakMemory(t *testing.T, pid int) int64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	peak := resource.MustParse(string(regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)[1]) + "Ki")
	return peak.Value()
}
