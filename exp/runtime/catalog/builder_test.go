package catalog_test

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
)

type pointerRequest struct {
	metav1.TypeMeta
	*hooks.CommonRequest
	uncopied
}

type nestedResponse struct {
	metav1.TypeMeta
	hooks.CommonRetryResponse `json:"common"`
	uncopied
}

type ownRetryResponse struct {
	metav1.TypeMeta
	hooks.CommonResponse
	uncopied
	Wait int32 `json:"retryAfterSeconds"`
}

type receiver struct{}

func (receiver) Method(*pingRequest, *pingResponse) {}
func Generic[T any](*pingRequest, *pingResponse)    {}
func PING(*pingRequest, *pingResponse)              {}
func OneParameter(*pingRequest)                     {}
func ByValue(pingRequest, pingResponse)             {}
func Returns(*pingRequest, *pingResponse) error     { return nil }
func Swapped(*pingResponse, *pingRequest)           {}
func EmbedsPointer(*pointerRequest, *pingResponse)  {}
func Nested(*pingRequest, *nestedResponse)          {}
func OwnRetry(*pingRequest, *ownRetryResponse)      {}

func TestABadHookIsRefusedWithItsBuilder(t *testing.T) {
	for name, tc := range map[string]struct {
		hook runtimecatalog.Hook
		want string
	}{
		"nil":                      {nil, "a hook is a function"},
		"nil function":             {(func())(nil), "a hook is a function"},
		"a name":                   {"Ping", "not string"},
		"closure":                  {func(*pingRequest, *pingResponse) {}, "top-level function"},
		"method":                   {receiver{}.Method, "top-level function"},
		"generic":                  {Generic[int], "top-level function"},
		"one parameter":            {OneParameter, "must be a func(*Request, *Response)"},
		"by value":                 {ByValue, "must be a func(*Request, *Response)"},
		"with a result":            {Returns, "must be a func(*Request, *Response)"},
		"swapped":                  {Swapped, "must embed metav1.TypeMeta and hooks.CommonRequest"},
		"embedded pointer":         {EmbedsPointer, "by value"},
		"status not at the top":    {Nested, "inline"},
		"a block that nobody sees": {OwnRetry, "declares its own field retryAfterSeconds"},
		"twice":                    {Ping, "declared twice"},
		"same path":                {PING, "declared twice"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			catalog := runtimecatalog.New()
			g.Expect(builderOf("v1", Ping, tc.hook).AddToCatalog(catalog)).To(MatchError(ContainSubstring(tc.want)))
			g.Expect(catalog.Definitions()).To(BeEmpty())
		})
	}
}

func TestABadBuilderIsRefused(t *testing.T) {
	deprecate := func(release, date, replacement string) func(*runtimecatalog.Builder) {
		return func(b *runtimecatalog.Builder) {
			b.RegisterHook(Ping, &runtimecatalog.HookMeta{Deprecation: &runtimecatalog.Deprecation{Release: release, Date: date, Replacement: replacement}})
		}
	}
	for want, spoil := range map[string]func(*runtimecatalog.Builder){
		"needs a group":               func(b *runtimecatalog.Builder) { b.GroupVersion.Group = "" },
		"in lower case":               func(b *runtimecatalog.Builder) { b.GroupVersion.Version = "v1/V2" },
		"a nil function":              func(b *runtimecatalog.Builder) { b.Register(nil) },
		"nil function was registered": func(b *runtimecatalog.Builder) { b.RegisterOpenAPIDefinitions(nil) },
		"no conversions today": func(b *runtimecatalog.Builder) {
			b.Register(func(*runtime.Scheme) error { return errors.New("no conversions today") })
		},
		"BeforeBackup already declares": func(b *runtimecatalog.Builder) { b.RegisterHook(v2.BeforeBackup, nil) },
		`release "soon"`:                deprecate("soon", "2026-03-01", "v2"),
		`date "01/03/2026"`:             deprecate("v1.4.0", "01/03/2026", "v2"),
		"no replacement":                deprecate("v1.4.0", "2026-03-01", ""),
	} {
		t.Run(want, func(t *testing.T) {
			builder := builderOf("v1")
			spoil(builder)
			NewWithT(t).Expect(builder.AddToCatalog(catalogOf(t, v2.AddToCatalog))).To(MatchError(ContainSubstring(want)))
		})
	}
}

func TestAddToCatalog(t *testing.T) {
	g := NewWithT(t)
	builder := builderOf("v1", Ping)
	g.Expect(builder.AddToCatalog(nil)).To(MatchError(ContainSubstring("New")))
	g.Expect(builder.AddToCatalog(&runtimecatalog.Catalog{})).To(MatchError(ContainSubstring("New")))

	catalog := catalogOf(t, builder.AddToCatalog, builder.AddToCatalog)
	g.Expect(catalog.Definitions()).To(HaveLen(1))
	g.Expect(builderOf("v1", PING).AddToCatalog(catalog)).To(MatchError(ContainSubstring("declared twice")))
}
