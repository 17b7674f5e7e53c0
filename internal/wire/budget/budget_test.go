package budget_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/wire/budget"
)

func fits(b *budget.Budget, bytes int64) bool {
	release, ok := b.TryReserve(bytes)
	if ok {
		release()
	}
	return ok
}

func TestReserveWaitsForARelease(t *testing.T) {
	g, b := NewWithT(t), budget.New(10)
	release, err := b.Reserve(t.Context(), 1000)
	g.Expect(err).NotTo(HaveOccurred(), "more than the size reserves all of it")

	reserved := make(chan error, 1)
	go func() {
		_, err := b.Reserve(t.Context(), 4)
		reserved <- err
	}()
	g.Consistently(reserved).ShouldNot(Receive())
	release()

	g.Eventually(reserved, time.Minute).Should(Receive(Succeed()))
	g.Expect(fits(b, 6)).To(BeTrue())
	g.Expect(fits(b, 7)).To(BeFalse())
}

func TestAShareIsLimitedByItselfAndByItsParent(t *testing.T) {
	g, all := NewWithT(t), budget.New(10)
	first, second := all.Share(6), all.Share(6)
	release, ok := first.TryReserve(6)
	g.Expect(ok).To(BeTrue())

	g.Expect(fits(first, 1)).To(BeFalse())
	g.Expect(fits(second, 4)).To(BeTrue())
	g.Expect(fits(second, 5)).To(BeFalse())
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	g.Expect(second.Reserve(ctx, 5)).Error().To(MatchError(context.DeadlineExceeded))

	release()
	g.Expect(fits(second, 6)).To(BeTrue(), "a reservation that failed must keep nothing")
	g.Expect(fits(all, 10)).To(BeTrue())
}
