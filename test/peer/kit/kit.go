// Package kit lends the SDK's internal test helpers to the peer module, whose path lets it import
// upstream's internal packages and therefore not ours.
package kit

import (
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookcatalog"
	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockext"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
	"github.com/capi-runtime/runtime-sdk/internal/wire/certs"
)

type (
	// Leaf is an issued certificate with its key and CA.
	Leaf = certs.Leaf
	// Env is a running control plane.
	Env = testenv.Env
	// Process is a child of a test.
	Process = testenv.Process
	// Manager is our manager or an upstream one, which can be stopped and started again.
	Manager = harness.Manager
	// ManagerOptions say how to run a Manager.
	ManagerOptions = harness.ManagerOptions
	// Mock is an extension that replies with the JSON it is given.
	Mock = mockext.Extension
	// MockOptions configure a Mock.
	MockOptions = mockext.Options
	// Call is a request that a Mock received.
	Call = mockext.Call
	// Reply describes one HTTP response of a Mock.
	Reply = mockext.Reply
)

// Each is documented in package mockext.
const (
	Pass         = mockext.Pass
	RecordCounts = mockext.RecordCounts
)

// Each is documented where it is declared.
var (
	Catalog = hookcatalog.New

	NewLeaf    = testpki.Leaf
	CertDir    = testpki.Dir
	ServeHTTPS = testpki.Serve

	StartEnv    = testenv.Start
	WithCRDs    = testenv.WithCRDs
	Scheme      = testenv.Scheme
	Root        = testenv.Root
	Build       = testenv.Build
	Run         = testenv.Run
	FreeAddress = testenv.FreeAddress
	FreePort    = testenv.FreePort

	NewManager    = harness.NewManager
	StartReplicas = harness.StartReplicas

	NewMock            = mockext.New
	NewMockWithOptions = mockext.NewWithOptions
	Offer              = mockext.Offer
	Block              = mockext.Block
)
