package inputfile

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

func TestBudgetCountsWhatFilesExpandTo(t *testing.T) {
	g := NewWithT(t)
	nearlyUsed := func() *Budget { return &Budget{jsonBytes: MaxTotalBytes - 3000} }
	aliases := "a: &a " + strings.Repeat("x", 1000) + "\nb: *a"
	budget := nearlyUsed()
	g.Expect(budget.Objects(Stdin, strings.NewReader(aliases))).To(HaveLen(1))
	g.Expect(budget.Objects(Stdin, strings.NewReader(aliases))).Error().To(MatchError(ContainSubstring("more than 512 MiB")))

	// Decode escapes each < as six bytes.
	objects, err := nearlyUsed().Objects(Stdin, strings.NewReader(`{"data":{"a":"`+strings.Repeat("<", 1000)+`"}}`))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(objects[0].Decode(&corev1.ConfigMap{})).To(MatchError(ContainSubstring("more than 512 MiB")))
}
