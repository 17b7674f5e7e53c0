package fleet

import (
	"maps"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
)

const ignore = `"failurePolicy":"Ignore"`

// slowBlock takes long enough for the calls for different Clusters to overlap.
var slowBlock = harness.Reply{Delay: 300 * time.Millisecond, Body: harness.Block(1, "backing up")}

func (s suite) testIgnoreAfterOutage(t *testing.T) {
	n, during, after := s.tenant(t), names("during", 3), names("after", 20)
	mock := n.register("ext", deleteHook, ignore)
	n.createAll(append(during, after...))
	n.expectAll(append(during, after...), "running True")

	mock.Reply(handler, harness.Reply{Status: 503})
	n.deleteAll(during)
	n.expectAll(during, "gone")

	mock.Reply(handler, slowBlock)
	n.deleteAll(after)
	n.expectAll(after, deleteBlocked)
	n.awaitCalls(mock, 2, after...)
	n.Expect(s.manager.Sum("capi_runtime_sdk_blocked_clusters", handler+"."+n.Namespace+"-ext")).To(BeEquivalentTo(len(after)))
}

func (s suite) testIgnoreFaultsOfOthers(t *testing.T, count, status int) {
	n, failing, blocked := s.tenant(t), names("failing", count), names("blocked", 10)
	mock := n.register("ext", deleteHook, ignore)
	mock.Reply(handler, slowBlock)
	for _, name := range failing {
		mock.ReplyFor(handler, name, harness.Reply{Status: status})
	}
	// A second handler keeps the failing Clusters, so that their faults go on while the others are polled.
	keeper := n.register("keeper", deleteHook)
	for _, name := range failing {
		keeper.ReplyFor(handler, name, slowBlock)
	}
	n.createAll(append(failing, blocked...))
	n.expectAll(append(failing, blocked...), "running True")

	n.deleteAll(failing)
	n.awaitCalls(keeper, 3, failing...)
	n.deleteAll(blocked)
	n.awaitCalls(mock, 4, blocked...)
	n.expectAll(blocked, deleteBlocked)
	keeper.Reset(handler)
	n.expectAll(failing, "gone")
}

func (s suite) testIgnoreMalformedBlocks(t *testing.T) {
	n, blocks := s.tenant(t), map[string]string{
		"quote":     `{"status":"Success","message":"say "no"","retryAfterSeconds":1}`,
		"string":    `{"status":"Success","retryAfterSeconds":"30"}`,
		"fraction":  `{"status":"Success","retryAfterSeconds":29.5}`,
		"no-status": `{"retryAfterSeconds":1}`,
		"trailing":  `{"status":"Success","retryAfterSeconds":1} and more`,
	}
	mock, held := n.register("ext", deleteHook, ignore), slices.Collect(maps.Keys(blocks))
	for name, body := range blocks {
		mock.ReplyFor(handler, name, harness.Reply{Body: body})
	}
	n.createAll(held)
	n.expectAll(held, "running True")
	n.deleteAll(held)
	n.expectAll(held, "running False")
}
