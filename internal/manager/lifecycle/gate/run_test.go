package gate

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
)

func TestRunSharesTheSlotsOfAnExtension(t *testing.T) {
	g, s, calls := NewWithT(t), NewScheduler(1), 0
	run := func(ctx context.Context, extension string, call func()) error {
		return s.Run(ctx, "namespace", []*runtimeregistry.Entry{{Extension: runtimeregistry.Extension{Name: extension}}}, func() { calls++; call() })
	}
	g.Expect(run(t.Context(), "busy", func() {
		g.Expect(run(t.Context(), "other", func() {})).To(Succeed())
		impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		g.Expect(run(impatient, "busy", func() {})).To(MatchError(context.DeadlineExceeded))
	})).To(Succeed())
	g.Expect(run(t.Context(), "busy", func() {})).To(Succeed(), "the caller that gave up keeps no slot")
	g.Expect(calls).To(Equal(3))
}
