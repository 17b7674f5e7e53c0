package gate

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestWaitComparesTheRegistryWithTheStore(t *testing.T) {
	for name, tc := range map[string]struct {
		change func(*fixture)
		want   string
	}{
		"unchanged": {change: func(*fixture) {}},
		"created":   {change: func(f *fixture) { f.store.write("new") }, want: "ExtensionConfig new"},
		"edited":    {change: func(f *fixture) { f.store.write("ext") }, want: "ExtensionConfig ext"},
		"deleted":   {change: func(f *fixture) { f.store.remove("ext") }, want: "ExtensionConfig ext"},
		"no list":   {change: func(f *fixture) { f.store.err = errors.New("forbidden") }, want: "listing them: forbidden"},
		"edited and created after the list": {change: func(f *fixture) {
			f.deliver("ext", "100")
			f.deliver("new", "101")
		}},
		"created, and deleted before the watch delivers it": {change: func(f *fixture) {
			f.store.write("new")
			time.AfterFunc(time.Millisecond, func() { f.store.remove("new") })
		}},
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(f *fixture) {
				f.deliver("ext", f.store.write("ext"))
				tc.change(f)
				if err := f.check.Wait(f.t.Context()); tc.want == "" {
					f.Expect(err).NotTo(HaveOccurred())
				} else {
					f.Expect(err).To(And(MatchError(ErrRegistryOutdated), MatchError(HaveSuffix(tc.want))))
				}
			})
		})
	}
}

func TestWaitEndsWhenTheWatchCatchesUp(t *testing.T) {
	withFixture(t, func(f *fixture) {
		start, version := time.Now(), f.store.write("ext")
		time.AfterFunc(30*time.Millisecond, func() { f.deliver("ext", version) })
		f.Expect(f.check.Wait(f.t.Context())).To(Succeed())
		f.Expect(time.Since(start)).To(Equal(30 * time.Millisecond))
		f.Expect(f.store.listCount()).To(Equal(1))
	})
}

func TestWaitDoesNotUseAListThatStartedEarlier(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.store.duration = time.Second
		earlier := make(chan error, 1)
		go func() { earlier <- f.check.Wait(f.t.Context()) }()
		time.Sleep(time.Second / 2)
		f.store.write("ext")
		f.Expect(f.check.Wait(f.t.Context())).To(MatchError(ErrRegistryOutdated))
		f.Expect(<-earlier).To(Succeed())
	})
}

func TestCallersShareLists(t *testing.T) {
	withFixture(t, func(f *fixture) {
		var callers sync.WaitGroup
		for range 1000 {
			callers.Go(func() { f.Expect(f.check.Wait(f.t.Context())).To(Succeed()) })
			time.Sleep(time.Millisecond)
		}
		callers.Wait()
		f.Expect(f.store.listCount()).To(BeNumerically("<=", listBurst+time.Second/listInterval))
	})
}

func TestWaitEndsWithItsContext(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.store.write("ext")
		ctx, cancel := context.WithTimeout(f.t.Context(), time.Millisecond)
		defer cancel()
		f.Expect(f.check.Wait(ctx)).To(MatchError(context.DeadlineExceeded))
	})
}
