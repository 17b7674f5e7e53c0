package scale

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/render"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockext"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

const (
	renderTurns = 21
	// maxRenderGrowth is how much more ten times the MachineDeployments may cost.
	maxRenderGrowth = 12
)

// BenchmarkRender runs the whole command in this process, because starting a process would hide the growth.
func BenchmarkRender(b *testing.B) {
	g, dir := NewWithT(b), b.TempDir()
	write := func(name, content string) string {
		g.Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)).To(Succeed())
		return filepath.Join(dir, name)
	}
	extension := mockext.NewWithOptions(b, mockext.Options{
		Offers: []string{mockext.Offer("patch", "GeneratePatches"), mockext.Offer("validate", "ValidateTopology")}, Record: mockext.RecordCounts,
	})
	class, err := os.ReadFile(filepath.Join(testenv.Root(), "test", "author", "testdata", "render", "class.yaml"))
	g.Expect(err).NotTo(HaveOccurred())
	const external = "- {name: external, external: {generatePatchesExtension: patch.one, validateTopologyExtension: validate.one}}"
	flags := []string{
		"render", "--class", write("class.yaml", strings.Replace(string(class), "# More patches.", external, 1)),
		"--url", extension.URL(), "--ca-file", write("ca.crt", string(extension.CA())),
	}

	sizes := [2]int{10, 100}
	var times [2][]time.Duration
	for range renderTurns {
		for i, size := range sizes {
			root := cli.NewRoot(render.New())
			root.SetArgs(slices.Concat(flags, []string{"--cluster", write("cluster.yaml", clusterWith(size))}))
			root.SetOut(io.Discard)
			runtime.GC()
			start := time.Now()
			status := cli.Run(b.Context(), root)
			times[i] = append(times[i], time.Since(start))
			g.Expect(status).To(BeZero())
		}
	}
	median := func(i int) float64 { return slices.Sorted(slices.Values(times[i]))[renderTurns/2].Seconds() * 1000 }
	growth := median(1) / median(0)
	fmt.Printf("\n| Measure | 10 MachineDeployments | 100 | Growth |\n|---|--:|--:|--:|\n| `render` | %.1f ms | %.1f ms | %.1f |\n\n", median(0), median(1), growth)
	g.Expect(growth).To(BeNumerically("<=", maxRenderGrowth))
}

// clusterWith returns a Cluster whose MachineDeployments each override a variable.
func clusterWith(machineDeployments int) string {
	var workers []string
	for i := range machineDeployments {
		workers = append(workers, fmt.Sprintf("{class: general, name: md-%d, variables: {overrides: [{name: size, value: large}]}}", i))
	}
	return `{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: large}, spec: {topology: {classRef: {name: managed}, version: v1.34.0,
  variables: [{name: region, value: north}], workers: {machineDeployments: [` + strings.Join(workers, ", ") + `]}}}}`
}
