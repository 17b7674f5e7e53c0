// Package kit lends the SDK's internal test helpers to the peer module, whose path lets it import
// stock's internal packages and therefore not ours.
package kit

import (
	"github.com/capi-runtime/runtime-sdk/internal/certs"
	"github.com/capi-runtime/runtime-sdk/internal/hookcatalog"
	"github.com/capi-runtime/runtime-sdk/internal/testenv"
	"github.com/capi-runtime/runtime-sdk/internal/testpki"
)

type (
	// Leaf is an issued certificate with its key and CA.
	Leaf = certs.Leaf
	// Env is a running control plane.
	Env = testenv.Env
	// Process is a child of a test.
	Process = testenv.Process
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
)
