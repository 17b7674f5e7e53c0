package harness

import "github.com/capi-runtime/runtime-sdk/internal/testing/mockext"

// What most end-to-end tests need of the mock extension. Package mockext documents these, and has the rest.
type (
	// Mock is a running mock extension.
	Mock = mockext.Extension
	// Call is a request that a Mock received.
	Call = mockext.Call
	// Reply describes one HTTP response of a Mock.
	Reply = mockext.Reply
)

// Pass is the body of a successful response that does not block.
const Pass = mockext.Pass

// See package mockext.
var (
	NewMock = mockext.New
	Block   = mockext.Block
	Offer   = mockext.Offer
)
