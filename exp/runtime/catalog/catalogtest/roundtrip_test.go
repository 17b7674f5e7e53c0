package catalogtest_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/conversion"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/randfill"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/catalog/catalogtest"
	v1 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v1"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
)

// replacing returns the test hooks with one of their conversions replaced.
func replacing[In, Out any](t *testing.T, convert func(*In, *Out)) *runtimecatalog.Catalog {
	t.Helper()
	replacement := &runtimecatalog.Builder{GroupVersion: v1.GroupVersion}
	replacement.Register(func(scheme *runtime.Scheme) error {
		return scheme.AddConversionFunc((*In)(nil), (*Out)(nil), func(in, out any, _ conversion.Scope) error {
			convert(in.(*In), out.(*Out))
			return nil
		})
	})
	catalog := runtimecatalog.New()
	for _, add := range []func(*runtimecatalog.Catalog) error{v1.AddToCatalog, v2.AddToCatalog, replacement.AddToCatalog} {
		NewWithT(t).Expect(add(catalog)).To(Succeed())
	}
	return catalog
}

func dropDisk(in *v2.BeforeBackupRequest, out *v1.BeforeBackupRequest) {
	out.CommonRequest = in.CommonRequest
}

func TestRule2ViolationsAreNamed(t *testing.T) {
	unconverted := runtimecatalog.New()
	old := &runtimecatalog.Builder{GroupVersion: schema.GroupVersion{Group: v1.GroupVersion.Group, Version: "v1beta1"}}
	old.RegisterHook(v1.BeforeBackup, nil)
	NewWithT(t).Expect([]error{old.AddToCatalog(unconverted), v2.AddToCatalog(unconverted)}).To(HaveEach(Succeed()))

	for want, catalog := range map[string]*runtimecatalog.Catalog{
		"has no hooks":      runtimecatalog.New(),
		"has no conversion": unconverted,
		`(?s)rule 2: the request of test.example.com BeforeBackup, between v1 and v2 \(seed 7\).*Disk`: replacing(t, dropDisk),
		"changed its settings": replacing(t, func(in *v2.BeforeBackupRequest, out *v1.BeforeBackupRequest) { out.Disk = in.Volume }),
		"modified it": replacing(t, func(in *v2.BeforeBackupRequest, out *v1.BeforeBackupRequest) {
			out.CommonRequest, out.Disk, in.Volume = in.CommonRequest, in.Volume, ""
		}),
		"the response of .* became a pass": replacing(t, func(in *v2.BeforeBackupResponse, out *v1.BeforeBackupResponse) {
			if out.CommonRetryResponse = in.CommonRetryResponse; in.Reason != "" {
				out.RetryAfterSeconds = 0
			}
		}),
	} {
		t.Run(want, func(t *testing.T) {
			NewWithT(t).Expect(catalogtest.RoundTrip(catalog, catalogtest.Options{Seed: 7})).To(MatchError(MatchRegexp(want)))
		})
	}
}

func TestAFillerAllowsAFieldToBeDroppedOnPurpose(t *testing.T) {
	g := NewWithT(t)
	noDisk := func(request *v1.BeforeBackupRequest, c randfill.Continue) { c.Fill(&request.CommonRequest) }
	g.Expect(catalogtest.RoundTrip(replacing(t, dropDisk), catalogtest.Options{Fillers: []any{noDisk}})).To(Succeed())
	g.Expect(catalogtest.RoundTrip(replacing(t, dropDisk), catalogtest.Options{Fillers: []any{"no function"}})).
		To(MatchError(ContainSubstring("Options.Fillers")))
}

func TestTheSeedDecidesTheValues(t *testing.T) {
	values := func(seed int64) (volumes []string) {
		catalog := replacing(t, func(in *v2.BeforeBackupRequest, out *v1.BeforeBackupRequest) {
			out.CommonRequest, out.Disk, volumes = in.CommonRequest, in.Volume, append(volumes, in.Volume)
		})
		NewWithT(t).Expect(catalogtest.RoundTrip(catalog, catalogtest.Options{Seed: seed})).To(Succeed())
		return volumes
	}
	NewWithT(t).Expect(values(1)).To(And(Equal(values(1)), Not(Equal(values(2)))))
}
