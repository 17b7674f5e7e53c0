package render

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/cluster-api/runtime-sdk-peer/loopback"

	"github.com/capi-runtime/runtime-sdk/test/peer/kit"
)

var (
	firstSeed = flag.Uint64("render.seed", 1, "The seed of the first random ClusterClass")
	classes   = flag.Uint64("render.classes", 20, "How many random ClusterClasses to compare")
)

// upstream has the paths of upstream's manager and of its two modules.
var upstream struct{ manager, module, testModule string }

func TestMain(m *testing.M) {
	flag.Parse()
	// The scenarios mostly wait for the manager.
	_ = flag.Set("test.parallel", "6")
	SetDefaultEventuallyTimeout(2 * time.Minute)
	SetDefaultEventuallyPollingInterval(200 * time.Millisecond)

	// This may need the network, so it comes first.
	providers := filepath.Join(kit.Root(), "test", "peer", "providers")
	goCommand(kit.Root(), "list", "-deps", ".")
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		_ = os.Setenv("KUBEBUILDER_ASSETS", goCommand(kit.Root(), "run", "./hack/apiserver"))
	}
	// The servers that the test starts are short of CPU, not of memory.
	_ = os.Setenv("GOGC", "300")
	upstream.manager = goCommand(providers, "tool", "-n", "sigs.k8s.io/cluster-api/core")
	upstream.module = goCommand(providers, "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api")
	upstream.testModule = goCommand(providers, "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api/test")
	os.Exit(loopback.Only(m.Run))
}

func goCommand(dir string, args ...string) string {
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	output, err := cmd.Output()
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", cmd, err)
		os.Exit(1)
	}
	return strings.TrimSpace(string(output))
}

func TestRenderAgreesWithUpstream(t *testing.T) {
	r := startRig(t)
	for name, objects := range shippedClasses(t) {
		r.scenario(t, "shipped/"+name, func(s *scenario) { s.expectSameCreation(objects) })
	}
	for seed := *firstSeed; seed < *firstSeed+*classes; seed++ {
		r.scenario(t, fmt.Sprint("random/", seed), func(s *scenario) {
			random := newRandomTopology(s.WithT, seed)
			older := random.objects()
			s.expectSameCreation(older)
			random.change()
			s.expectSameUpdate(older, random.objects())
		})
	}
	r.scenario(t, "no mistake", func(s *scenario) { s.expectSameCreation(decode(s, read(s, "testdata/valid.yaml"))) })
	for _, m := range mistakes {
		r.scenario(t, "mistake/"+m.name, func(s *scenario) { s.expectBothRefuse(m) })
	}
}
