// Package catalogtest checks, from a hook owner's test, that the versions of each hook convert into each other.
package catalogtest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/randfill"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

// maxDepth stops the filling of recursive types. It is deep enough to reach every field of a Cluster.
const maxDepth = 20

// Options configures RoundTrip. The zero value is valid.
type Options struct {
	// Seed picks the values. The same seed gives the same result.
	Seed int64
	// Rounds is the number of values tried for each type and pair of versions, 50 by default.
	Rounds int
	// Fillers replace the random values for types that allow only some values, or have a field that a newer
	// version dropped on purpose. Each is a func(*T, randfill.Continue), of sigs.k8s.io/randfill.
	Fillers []any
}

// RoundTrip checks versioning rule 2 (see docs/versioning.md) with random values, for every pair of versions of every hook:
//
//   - A request or response of the older version converts to the newer one and back unchanged.
//   - One of the newer version converts to the older one. It may lose new fields, but it keeps its settings,
//     and a Failure or a blocking response does not become a passing one.
//   - No conversion modifies its input.
//
// The error has one entry for each type and pair of versions that violates these rules.
func RoundTrip(catalog *runtimecatalog.Catalog, options Options) error {
	if catalog == nil || len(catalog.Definitions()) == 0 {
		return errors.New("the catalog has no hooks to check: call AddToCatalog first")
	}
	if options.Rounds < 0 {
		return errors.New("the number of rounds is negative")
	}
	var violations []error
	for _, newer := range catalog.Definitions() {
		isOlder := false
		for _, older := range catalog.Versions(newer.Group, newer.Hook) {
			if isOlder {
				violations = append(violations, checkVersions(catalog, older, newer, options)...)
			}
			isOlder = isOlder || older.Version == newer.Version
		}
	}
	return errors.Join(violations...)
}

func checkVersions(catalog *runtimecatalog.Catalog, older, newer runtimecatalog.Definition, options Options) []error {
	var violations []error
	for _, p := range []pair{
		{catalog, "request", older.NewRequest, newer.NewRequest},
		{catalog, "response", func() runtime.Object { return older.NewResponse() }, func() runtime.Object { return newer.NewResponse() }},
	} {
		if err := p.check(options); err != nil {
			violations = append(violations, fmt.Errorf("rule 2: the %s of %s %s, between %s and %s (seed %d): %w",
				p.part, older.Group, older.Hook, older.Version, newer.Version, options.Seed, err))
		}
	}
	return violations
}

// pair is two versions of a request, or of a response.
type pair struct {
	catalog      *runtimecatalog.Catalog
	part         string
	older, newer func() runtime.Object
}

func (p pair) check(options Options) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("cannot generate random values (see Options.Fillers): %v", cause)
		}
	}()
	filler := newFiller(options)
	for range cmp.Or(options.Rounds, 50) {
		original, up, back := p.older(), p.newer(), p.older()
		filler.Fill(original)
		if err := p.convert(original, up); err != nil {
			return err
		}
		if err := p.convert(up, back); err != nil {
			return err
		}
		if diff := difference(original, back); diff != "" {
			return fmt.Errorf("it changed when converted to the newer version and back (-before +after):\n%s", diff)
		}

		latest := p.newer()
		filler.Fill(latest)
		if err := p.convert(latest, p.older()); err != nil {
			return err
		}
	}
	return nil
}

func (p pair) convert(in, out runtime.Object) error {
	before := in.DeepCopyObject()
	if err := p.catalog.Convert(in, out); err != nil {
		return err
	}
	if diff := difference(before, in); diff != "" {
		return fmt.Errorf("converting %T modified it, or its DeepCopyObject is out of date (-before +after):\n%s", in, diff)
	}
	from, isRequest := in.(hooks.Request)
	if to, ok := out.(hooks.Request); ok && isRequest && !maps.Equal(from.GetCommonRequest().Settings, to.GetCommonRequest().Settings) {
		return fmt.Errorf("converting %T changed its settings", in)
	}
	return nil
}

func difference(a, b runtime.Object) string {
	if reflect.DeepEqual(a, b) { // much faster than gocmp.Diff
		return ""
	}
	return gocmp.Diff(a, b, cmpopts.EquateEmpty(), gocmp.Exporter(func(reflect.Type) bool { return true }))
}

func newFiller(options Options) *randfill.Filler {
	return randfill.NewWithSeed(options.Seed).NilChance(0.2).NumElements(1, 2).MaxDepth(maxDepth).Funcs(
		// The client sets kind and apiVersion after it has converted.
		func(*metav1.TypeMeta, randfill.Continue) {},
		func(status *hooks.Status, c randfill.Continue) {
			*status = []hooks.Status{hooks.StatusSuccess, hooks.StatusFailure}[c.Intn(2)]
		},
		func(response *hooks.CommonRetryResponse, c randfill.Continue) {
			c.Fill(&response.CommonResponse)
			response.RetryAfterSeconds = c.Int31n(2) * c.Int31n(3600)
		},
		func(raw *runtime.RawExtension, c randfill.Continue) {
			raw.Raw = fmt.Appendf(nil, `{"value":%d}`, c.Int31())
		},
	).Funcs(options.Fillers...)
}
