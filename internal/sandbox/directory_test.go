//go:build unix

package sandbox

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestDirectoryIsRefusedWhileAnEarlierEtcdRuns(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(dir, "sandbox.json"), []byte(`{"format":1}`), 0o600)).To(Succeed())
	g.Expect(os.MkdirAll(filepath.Join(dir, "etcd/member/snap"), 0o700)).To(Succeed())
	database, err := os.Create(filepath.Join(dir, "etcd/member/snap/db"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(lock(database)).To(Succeed())

	// With a context that has ended, openDirectory tries the lock only once.
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = openDirectory(ctx, dir)
	g.Expect(err).To(And(MatchError(ErrUnusableDir), MatchError(ContainSubstring("etcd of an earlier sandbox is still running"))))

	g.Expect(database.Close()).To(Succeed())
	opened, err := openDirectory(t.Context(), dir)
	g.Expect(err).NotTo(HaveOccurred())
	opened.close()
}
