// Command external is an extension outside the cluster. It answers only callers with a client certificate.
// It holds each new Cluster until the file NAMESPACE/NAME exists in a directory of approvals.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path"
	"syscall"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
)

func main() {
	var options server.Options
	flag.StringVar(&options.Addr, "addr", ":9443", "Address to listen on")
	flag.StringVar(&options.CertDir, "cert-dir", "", "Directory with tls.crt and tls.key")
	flag.StringVar(&options.ClientCAFile, "client-ca-file", "", "The CA of the manager's client certificate")
	approvals := flag.String("approvals", ".", "Directory with a file NAMESPACE/NAME for each approved Cluster")
	flag.Parse()
	if err := run(options, approvalGate{os.DirFS(*approvals)}); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run(options server.Options, gate approvalGate) error {
	if options.ClientCAFile == "" {
		return errors.New("--client-ca-file is required: outside a cluster, no NetworkPolicy restricts who can call this extension")
	}
	options.Catalog = runtimecatalog.New()
	if err := hooksv1.AddToCatalog(options.Catalog); err != nil {
		return err
	}
	extension, err := server.New(options)
	if err != nil {
		return err
	}
	if err := server.Handle(extension, "approval", hooksv1.BeforeClusterCreate, gate.check, server.HandlerOptions{}); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return extension.Start(ctx)
}

type approvalGate struct{ approvals fs.FS }

func (g approvalGate) check(_ context.Context, req *hooksv1.BeforeClusterCreateRequest, resp *hooksv1.BeforeClusterCreateResponse) error {
	info, err := fs.Stat(g.approvals, path.Join(req.Cluster.Namespace, req.Cluster.Name))
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
		resp.RetryAfterSeconds, resp.Message = 5, "waiting for approval"
		return nil
	}
	return err
}
