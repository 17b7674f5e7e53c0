package throttle

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestBuckets(t *testing.T) {
	g, b, now := NewWithT(t), NewBuckets[string](10*time.Second, 2), time.Now()
	g.Expect([]time.Duration{b.Take(now, "a"), b.Take(now, "a"), b.Take(now, "a")}).To(HaveExactElements(BeZero(), BeZero(), 10*time.Second))
	g.Expect(b.Take(now, "b")).To(BeZero())
	g.Expect(b.Take(now.Add(5*time.Second), "a")).To(Equal(5 * time.Second))
	g.Expect(b.Take(now.Add(10*time.Second), "a")).To(BeZero(), "a refusal takes no token")

	b.Take(now.Add(21*time.Second), "c")
	g.Expect(b.limiters).To(And(HaveKey("a"), Not(HaveKey("b"))), "only a full bucket is forgotten")
}

func TestNamespacesTakeTurns(t *testing.T) {
	g := NewWithT(t)
	q := NewFairQueue(func(item string) string { return item[:1] })
	for _, item := range []string{"a1", "a2", "a3", "b1", "c1", "c2"} {
		q.Push(item)
	}
	item, _ := q.PopIf(func(namespace string) bool { return namespace == "c" })
	order := []string{item}
	_, found := q.PopIf(func(string) bool { return false })
	g.Expect(found).To(BeFalse())
	for q.Len() > 0 {
		order = append(order, q.Pop())
	}
	g.Expect(order).To(Equal([]string{"c1", "a1", "b1", "c2", "a2", "a3"}))
	g.Expect(q.items).To(BeEmpty())
}
