package lookup_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-runtime/runtime-sdk/internal/policy/decision"
	"github.com/capi-runtime/runtime-sdk/internal/policy/lookup"
)

// store has a number of policies. It answers a list once the test lets it.
type store struct {
	mu           sync.Mutex
	count, lists int
	answer       chan struct{}
}

func (s *store) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	object.SetName(key.Name)
	return nil
}

func (s *store) List(_ context.Context, into client.ObjectList, _ ...client.ListOption) error {
	s.mu.Lock()
	list := into.(*metav1.PartialObjectMetadataList)
	list.Items = make([]metav1.PartialObjectMetadata, s.count)
	for i := range list.Items {
		list.Items[i].Name = fmt.Sprint("p", i)
	}
	s.lists++
	s.mu.Unlock()
	<-s.answer
	return nil
}

func TestCallersShareOnlyAListThatHasEveryEarlierWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, s := NewWithT(t), &store{count: 2, answer: make(chan struct{})}
		policies := lookup.NewPolicies(s, s)
		call := func() <-chan []*decision.Policy {
			result := make(chan []*decision.Policy, 1)
			go func() {
				stored, _ := policies.Stored(t.Context())
				result <- stored
			}()
			synctest.Wait()
			return result
		}
		first := call()
		s.count++
		second := call()
		s.count++
		third := call()
		s.count++
		time.Sleep(time.Second) // on the fake clock
		close(s.answer)
		g.Expect(<-first).To(HaveLen(2))
		g.Expect(<-second).To(HaveLen(5), "the list that was under way is too old")
		g.Expect(<-third).To(HaveLen(5))
		g.Expect(s.lists).To(Equal(2))

		s.count = 3
		g.Expect(<-call()).To(HaveLen(3))
	})
}
