package operationid_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/operationid"
)

func TestIDsStayTheSameAcrossReleases(t *testing.T) {
	// printf '3:uid20:BeforeClusterUpgrade7:v1.33.07:v1.34.0' | sha256sum | cut -c1-32
	NewWithT(t).Expect(operationid.Derive("uid", "BeforeClusterUpgrade", "v1.33.0", "v1.34.0")).
		To(Equal("c22a25dab05faf5a3301552cd45de230"))
}

func TestEveryPartCounts(t *testing.T) {
	seen := map[string]bool{}
	for _, id := range []string{
		operationid.Derive("a", "Hook", "v1", "v2"),
		operationid.Derive("b", "Hook", "v1", "v2"),
		operationid.Derive("a", "Other", "v1", "v2"),
		operationid.Derive("a", "Hook", "v2", "v1"),
		operationid.Derive("a", "Hook", "v1v2"),
		operationid.Derive("a", "Hook", "v1v2", ""),
		operationid.Derive("a", "Hook"),
		operationid.Derive("aHook", ""),
	} {
		NewWithT(t).Expect(seen).NotTo(HaveKey(id))
		seen[id] = true
	}
}
