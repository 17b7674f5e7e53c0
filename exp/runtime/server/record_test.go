package server_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookcatalog"
)

func TestRecording(t *testing.T) {
	recordInto := func(g Gomega, dir string, bodies ...string) []string {
		srv, err := server.New(server.Options{Catalog: hookcatalog.New(), RecordDir: dir})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(server.Handle(srv, "p", hooksv1.GeneratePatches, func(context.Context, *hooksv1.GeneratePatchesRequest, *hooksv1.GeneratePatchesResponse) error {
			return nil
		}, server.HandlerOptions{})).To(Succeed())
		for _, body := range bodies {
			answer := httptest.NewRecorder()
			srv.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/hooks.runtime.cluster.x-k8s.io/v1alpha1/generatepatches/p", strings.NewReader(body)))
			g.Expect(answer.Body.String()).To(MatchJSON(`{"status":"Success"}`))
		}
		files, _ := filepath.Glob(filepath.Join(dir, "*"))
		return files
	}
	const request = `{"items":[{"uid":"1"}], "future":true}`

	t.Run("keeps each distinct request as it arrived, for the owner alone", func(t *testing.T) {
		g := NewWithT(t)
		files := recordInto(g, filepath.Join(t.TempDir(), "new"), request, strings.Replace(request, `"1"`, `"2"`, 1))
		g.Expect(files).To(ConsistOf(MatchRegexp(`/GeneratePatches-[0-9a-f]{16}\.json$`)))
		g.Expect(os.ReadFile(files[0])).To(BeEquivalentTo(request))
		g.Expect(os.Stat(files[0])).To(HaveField("Mode()", os.FileMode(0o600)))
	})
	t.Run("counts the files of earlier runs", func(t *testing.T) {
		g, dir := NewWithT(t), t.TempDir()
		for i := range 999 {
			g.Expect(os.WriteFile(filepath.Join(dir, fmt.Sprintf("GeneratePatches-%d.json", i)), nil, 0o600)).To(Succeed())
		}
		g.Expect(recordInto(g, dir, request, `{"items":[]}`)).To(HaveLen(1000))
	})
	t.Run("stops at 256 MiB", func(t *testing.T) {
		g, dir := NewWithT(t), t.TempDir()
		big := filepath.Join(dir, "big.json")
		g.Expect(os.WriteFile(big, nil, 0o600)).To(Succeed())
		g.Expect(os.Truncate(big, 256<<20)).To(Succeed())
		g.Expect(recordInto(g, dir, request)).To(ConsistOf(big))
	})
	t.Run("answers even if the directory cannot be written", func(t *testing.T) {
		g := NewWithT(t)
		g.Expect(recordInto(g, filepath.Join(os.DevNull, "dir"), request)).To(BeEmpty())
	})
}
