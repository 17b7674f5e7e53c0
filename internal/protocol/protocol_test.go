package protocol_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/hookcatalog"
	"github.com/capi-runtime/runtime-sdk/internal/protocol"
)

func TestStockHooksAreThoseDeclaredAtItsVersion(t *testing.T) {
	g := NewWithT(t)
	stock := 0
	for _, d := range hookcatalog.New().Definitions() {
		if d.Version == protocol.StockVersion && protocol.IsStockHook(d.Group, strings.ToLower(d.Hook)) {
			stock++
		}
		g.Expect(protocol.IsStockHook("other.example.com", d.Hook)).To(BeFalse())
	}
	g.Expect(stock).To(Equal(16))
}
