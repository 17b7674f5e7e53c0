package gate

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func TestLiveVersions(t *testing.T) {
	g := NewWithT(t)
	object := func(uid types.UID, version string) *metav1.ObjectMeta {
		return &metav1.ObjectMeta{Namespace: "ns", UID: uid, ResourceVersion: version}
	}
	var live LiveVersions
	g.Expect(live.CacheIsBehind(testKey, object("a", "1"))).To(BeFalse())

	live.Remember(testKey, object("a", "10"), object("b", "20"))
	g.Expect(live.CacheIsBehind(testKey, object("a", "9"), object("b", "20"))).To(BeTrue())
	g.Expect(live.CacheIsBehind(testKey, object("a", "10"), object("b", "19"))).To(BeTrue())
	g.Expect(live.CacheIsBehind(testKey, object("a", "10"), object("b", "100"))).To(BeFalse())
	g.Expect(live.versions).To(BeEmpty())

	removed := object("a", "10")
	removed.DeletionTimestamp = new(metav1.Now())
	live.Remember(testKey, removed)
	g.Expect(live.CacheIsBehind(testKey, object("a", "10"))).To(BeTrue())
	g.Expect(live.CacheIsBehind(testKey, object("recreated", "11"))).To(BeFalse())
}
