package bench

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	upstreamhooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	upstreamserver "sigs.k8s.io/cluster-api/exp/runtime/server"
	"sigs.k8s.io/cluster-api/runtime-sdk-peer/upstream"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	"github.com/capi-runtime/runtime-sdk/test/peer/kit"
)

// serveVariable makes this binary the process that serves. Its value is the file to write the CA to.
const serveVariable = "BENCH_SERVE"

// servers are upstream's, ours, and one that only drains the request and sends ready bytes.
type servers struct {
	upstream, ours, bare string
	ca                   []byte
}

// startServers runs them in another process, so that this one's CPU time is the client's.
func startServers(b *testing.B) servers {
	b.Helper()
	g := NewWithT(b)
	caFile := filepath.Join(b.TempDir(), "ca.crt")
	cmd := exec.Command(os.Args[0], "-test.run=^$", "-test.bench=^"+b.Name()+"$", "-test.benchtime=1x")
	cmd.Env = append(os.Environ(), serveVariable+"="+caFile)
	child := kit.Run(b, cmd)
	announcement := regexp.MustCompile(`serving (\S+) (\S+) (\S+)\n`)
	g.Eventually(child.Output, time.Minute).Should(MatchRegexp(announcement.String()))
	urls := announcement.FindStringSubmatch(child.Output())
	ca, err := os.ReadFile(caFile)
	g.Expect(err).NotTo(HaveOccurred())
	return servers{upstream: urls[1], ours: urls[2], bare: urls[3], ca: ca}
}

func serve(b *testing.B, caFile string) {
	b.Helper()
	g := NewWithT(b)
	ctx, stop := signal.NotifyContext(b.Context(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	leaf := kit.NewLeaf(b)
	g.Expect(os.WriteFile(caFile, leaf.CA, 0o600)).To(Succeed())
	patches := newPatchesResponse()
	upstreamPatches, readyPatches := recast[upstreamhooks.GeneratePatchesResponse](patches), encode(patches)

	passAfter := func(name string, work time.Duration) upstreamserver.ExtensionHandler {
		return upstreamserver.ExtensionHandler{Name: name, Hook: upstreamhooks.BeforeClusterCreate,
			HandlerFunc: func(_ context.Context, _ *upstreamhooks.BeforeClusterCreateRequest, resp *upstreamhooks.BeforeClusterCreateResponse) {
				time.Sleep(work)
				resp.Status = upstreamhooks.ResponseStatusSuccess
			}}
	}
	upstreamURL := upstream.Serve(b, leaf, passAfter("fast", 0), passAfter("slow", 5*time.Millisecond), upstreamserver.ExtensionHandler{
		Name: "patches", Hook: upstreamhooks.GeneratePatches,
		HandlerFunc: func(_ context.Context, _ *upstreamhooks.GeneratePatchesRequest, resp *upstreamhooks.GeneratePatchesResponse) {
			*resp = *upstreamPatches
		},
	})
	bare := kit.ServeHTTPS(b, leaf, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = w.Write(readyPatches)
	}))

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	ours, err := server.New(server.Options{Catalog: kit.Catalog(), Listener: listener, CertDir: kit.CertDir(b, leaf)})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(server.Handle(ours, "patches", v1alpha1.GeneratePatches, func(_ context.Context, _ *v1alpha1.GeneratePatchesRequest, resp *v1alpha1.GeneratePatchesResponse) error {
		*resp = *patches
		return nil
	}, server.HandlerOptions{})).To(Succeed())

	fmt.Printf("serving %s https://%s %s\n", upstreamURL, listener.Addr(), bare.URL)
	g.Expect(ours.Start(ctx)).To(Succeed())
}
