package author_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	"github.com/capi-runtime/runtime-sdk/internal/hookcatalog"
)

func TestDiffReplaysWhatTheServerRecorded(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	recorder, err := server.New(server.Options{Catalog: hookcatalog.New(), RecordDir: dir})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(server.Handle(recorder, "other", hooksv1.GeneratePatches, func(context.Context, *hooksv1.GeneratePatchesRequest, *hooksv1.GeneratePatchesResponse) error {
		return nil
	}, server.HandlerOptions{})).To(Succeed())
	recording := serve(t, recorder)
	g.Expect(run(t, "", "call GeneratePatches", recording)).To(exit(0))
	g.Expect(run(t, prodCluster, "call GeneratePatches --cluster -", recording)).To(exit(0))
	g.Expect(os.WriteFile(filepath.Join(dir, "README.md"), []byte("not: [yaml"), 0o600)).To(Succeed())

	build := func(answer string) string { return serve(t, single("GeneratePatches", says(answer))) }
	old := build(patching(`{"spec":{"template":{"spec":{"size":1}}}}`))
	diff := func(next string) result { return run(t, "", "diff GeneratePatches --request", dir, old, next) }

	g.Expect(diff(build(patching(`[{"op":"add","path":"/spec/template/spec/size","value":1}]`)))).
		To(exit(0, "2 replayed, 0 with a difference"), "another wording of the patch")
	changed := build(patching(`{"spec":{"template":{"spec":{"size":2}}}}`))
	g.Expect(diff(changed)).To(exit(1, ".json: h: KubeadmControlPlaneTemplate", "-      size: 1\n+      size: 2\n", "2 with a difference"))
	g.Expect(decoded[struct{ Differing int }](t, diff(changed+" -o json")).Differing).To(Equal(2))
	g.Expect(diff(recording)).To(exit(1, "The new build lacks this handler"))
	g.Expect(diff(recording + " --handler none")).To(exit(1, "neither build has a handler none"))

	failing := build(`{"status":"Failure","message":"no"}`)
	g.Expect(run(t, "", "diff GeneratePatches --request", dir, failing, failing)).To(exit(1, "2 not compared"), "two failures are no proof")
}

// The folder is a stored format: testdata/recorded stays as it was written.
func TestDiffOpensStoredRecordings(t *testing.T) {
	g := NewWithT(t)
	blocking, passing := serve(t, single(create, says(`{"status":"Success","retryAfterSeconds":5}`))), serve(t, single(create, says(success)))
	g.Expect(run(t, "", "diff", create, "--request testdata/recorded", passing, passing)).To(exit(0, "2 replayed, 0 with a difference"))
	r := run(t, "", "diff", create, "--request testdata/recorded", blocking, passing)
	g.Expect(r).To(exit(1, "-retryAfterSeconds: 5\n+retryAfterSeconds: 0\n", "The same difference as in"))
	g.Expect(strings.Count(r.Out, "+++")).To(Equal(1))
}
