package protocol_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookcatalog"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

func TestUpstreamHooksAreThoseDeclaredAtItsVersion(t *testing.T) {
	g := NewWithT(t)
	upstream := 0
	for _, d := range hookcatalog.New().Definitions() {
		if d.Version == protocol.UpstreamVersion && protocol.IsUpstreamHook(d.Group, strings.ToLower(d.Hook)) {
			upstream++
		}
		g.Expect(protocol.IsUpstreamHook("other.example.com", d.Hook)).To(BeFalse())
	}
	g.Expect(upstream).To(Equal(16))
}
