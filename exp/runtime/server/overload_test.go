package server_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
)

// hugeVolume is far more than the buffers of a connection hold, so the caller is still sending when it is refused.
var hugeVolume = strings.Repeat("x", 15<<20)

func TestIgnoreDoesNotSkipARefusedRequest(t *testing.T) {
	t.Parallel()
	r := start(t, server.Options{MaxRequestMemory: oneMiB}, nil)
	r.Expect(server.Handle(r.Server, "h", v2.BeforeBackup, passes, server.HandlerOptions{FailurePolicy: hooks.FailurePolicyIgnore, Timeout: maxTimeout})).To(Succeed())
	client := runtimeclient.New(runtimeclient.Options{Catalog: allHooks(t), Registerer: prometheus.NewRegistry()})
	extension := runtimeregistry.Extension{Name: "e", URL: "https://" + r.address, CABundle: r.ca}
	var err error
	extension.Handlers, err = client.Discover(t.Context(), extension)
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(client.Registry().Load(extension)).To(Succeed())
	call := func(ctx context.Context, volume string) error {
		_, err := runtimeclient.CallEach(ctx, client, v2.BeforeBackup, nil, &v2.BeforeBackupRequest{Volume: volume})
		return err
	}

	r.Expect(call(t.Context(), hugeVolume)).To(MatchError(ContainSubstring("MaxRequestMemory")))
	r.Expect(call(t.Context(), "small")).To(Succeed())
}

func TestACallerThatSendsEverythingFirstGetsTheRefusal(t *testing.T) {
	t.Parallel()
	r := start(t, server.Options{MaxRequestMemory: oneMiB}, passes)
	connection, err := tls.Dial("tcp", r.address, r.tls)
	r.Expect(err).NotTo(HaveOccurred())
	defer connection.Close()

	_, err = fmt.Fprintf(connection, "POST %s?timeout=30s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", backupPath, len(hugeVolume), hugeVolume)

	r.Expect(err).NotTo(HaveOccurred())
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	r.Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	r.Expect(response.StatusCode).To(Equal(http.StatusOK))
	r.Expect(io.ReadAll(response.Body)).To(ContainSubstring(`"status":"Failure"`))
}
