package v1alpha2_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
)

func TestOperationIDsStayTheSameAcrossReleases(t *testing.T) {
	// printf '3:uid20:BeforeClusterUpgrade7:v1.33.07:v1.34.0' | sha256sum | cut -c1-32
	NewWithT(t).Expect(v1alpha2.OperationID("uid", "BeforeClusterUpgrade", "v1.33.0", "v1.34.0")).
		To(Equal("c22a25dab05faf5a3301552cd45de230"))
}

func TestEveryPartOfAnOperationIDCounts(t *testing.T) {
	seen := map[string]bool{}
	for _, id := range []string{
		v1alpha2.OperationID("a", "Hook", "v1", "v2"),
		v1alpha2.OperationID("b", "Hook", "v1", "v2"),
		v1alpha2.OperationID("a", "Other", "v1", "v2"),
		v1alpha2.OperationID("a", "Hook", "v2", "v1"),
		v1alpha2.OperationID("a", "Hook", "v1v2"),
		v1alpha2.OperationID("a", "Hook", "v1v2", ""),
		v1alpha2.OperationID("a", "Hook"),
		v1alpha2.OperationID("aHook", ""),
	} {
		NewWithT(t).Expect(seen).NotTo(HaveKey(id))
		seen[id] = true
	}
}
