package catalog_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/conversion"
	"k8s.io/apimachinery/pkg/runtime"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	v1 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v1"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
)

// BeforeBackup is a third version of the test hook.
func BeforeBackup(*pingRequest, *pingResponse) {}

func direct[In, Out any](convert func(*In, *Out)) func(*runtime.Scheme) error {
	return func(scheme *runtime.Scheme) error {
		return scheme.AddConversionFunc((*In)(nil), (*Out)(nil), func(in, out any, _ conversion.Scope) error {
			convert(in.(*In), out.(*Out))
			return nil
		})
	}
}

func withThirdVersion(t *testing.T, conversions ...func(*runtime.Scheme) error) *runtimecatalog.Catalog {
	t.Helper()
	third := builderOf("v3", BeforeBackup)
	third.Register(conversions...)
	return catalogOf(t, third.AddToCatalog, v1.AddToCatalog, v2.AddToCatalog)
}

func TestConvertGoesThroughOtherVersions(t *testing.T) {
	g := NewWithT(t)
	catalog := withThirdVersion(t,
		direct(func(in *pingRequest, out *v2.BeforeBackupRequest) { out.Volume = in.Settings["volume"] }),
		direct(func(in *v2.BeforeBackupResponse, out *pingResponse) { out.CommonRetryResponse = in.CommonRetryResponse }))

	out := &v1.BeforeBackupRequest{CommonRequest: hooks.CommonRequest{Settings: map[string]string{"left": "over"}}}
	g.Expect(catalog.Convert(&pingRequest{CommonRequest: hooks.CommonRequest{Settings: map[string]string{"volume": "data"}}}, out)).To(Succeed())
	g.Expect(out).To(Equal(&v1.BeforeBackupRequest{Disk: "data"}))

	versions := catalog.Versions("test.example.com", "BeforeBackup")
	newest, oldest := versions[0], versions[2]
	g.Expect(catalog.CanCall(newest, oldest)).To(BeTrue())
	g.Expect(catalog.CanCall(oldest, newest)).To(BeFalse(), "nothing converts in that direction")
	g.Expect(catalog.CanCall(newest, newest)).To(BeTrue())
}

func TestConvertFailsWithoutTouchingItsOutput(t *testing.T) {
	catalog := withThirdVersion(t, direct(func(*pingRequest, *v2.BeforeBackupRequest) { panic("index out of range") }))
	for want, in := range map[string]runtime.Object{
		"must be non-nil pointers":  (*v2.BeforeBackupRequest)(nil),
		"cannot convert <nil>":      nil,
		"has no conversion":         &v2.ListVolumesRequest{},
		"has no counterpart":        &v2.BeforeBackupRequest{Volume: v1.Inconvertible},
		"panic: index out of range": &pingRequest{},
	} {
		t.Run(want, func(t *testing.T) {
			g := NewWithT(t)
			out := &v1.BeforeBackupRequest{Disk: "kept"}
			g.Expect(catalog.Convert(in, out)).To(MatchError(ContainSubstring(want)))
			g.Expect(out.Disk).To(Equal("kept"))
		})
	}
}

func TestAConversionCannotOpenAGate(t *testing.T) {
	answer := func(status hooks.Status, seconds int32) hooks.CommonRetryResponse {
		return hooks.CommonRetryResponse{CommonResponse: hooks.CommonResponse{Status: status}, RetryAfterSeconds: seconds}
	}
	pass, block, failure := answer(hooks.StatusSuccess, 0), answer(hooks.StatusSuccess, 5), answer(hooks.StatusFailure, 0)
	for name, tc := range map[string]struct {
		in, out hooks.CommonRetryResponse
		refused bool
	}{
		"block to pass":      {block, pass, true},
		"failure to pass":    {failure, pass, true},
		"failure to nothing": {failure, answer("", 0), true},
		"block to failure":   {block, failure, false},
		"pass to pass":       {pass, pass, false},
	} {
		t.Run(name, func(t *testing.T) {
			catalog := withThirdVersion(t, direct(func(_ *v2.BeforeBackupResponse, out *pingResponse) { out.CommonRetryResponse = tc.out }))
			want := Succeed()
			if tc.refused {
				want = MatchError(ContainSubstring("became a pass"))
			}
			NewWithT(t).Expect(catalog.Convert(&v2.BeforeBackupResponse{CommonRetryResponse: tc.in}, &pingResponse{})).To(want)
		})
	}
}
