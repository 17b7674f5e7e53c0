package catalog_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	v1 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v1"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
)

func TestLookupGoesByFunctionNotSignature(t *testing.T) {
	g := NewWithT(t)
	catalog := catalogOf(t, v2.AddToCatalog)
	g.Expect(catalog.Lookup(v2.BeforeBackup)).To(HaveField("String()", "test.example.com/v2/BeforeBackup"))
	g.Expect(catalog.Lookup(v2.BeforeRestore)).To(HaveField("String()", "test.example.com/v2/BeforeRestore"))
	g.Expect(catalog.Lookup(v1.BeforeBackup)).Error().To(MatchError(ContainSubstring("call its package's AddToCatalog")))
	g.Expect(catalog.Lookup(nil)).Error().To(MatchError(ContainSubstring("a hook is a function")))
}

func TestFindMatchesOnlyTheHookInAnyCase(t *testing.T) {
	catalog := catalogOf(t, v2.AddToCatalog)
	for name, want := range map[runtimecatalog.GroupVersionHook]bool{
		{Group: "test.example.com", Version: "v2", Hook: "beforeBACKUP"}:  true,
		{Group: "test.example.com", Version: "v1", Hook: "BeforeBackup"}:  false,
		{Group: "test.example.com", Version: "V2", Hook: "BeforeBackup"}:  false,
		{Group: "other.example.com", Version: "v2", Hook: "BeforeBackup"}: false,
	} {
		_, found := catalog.Find(name)
		NewWithT(t).Expect(found).To(Equal(want), name.String())
	}
}

func TestListsAreOrderedAndTheCallersOwn(t *testing.T) {
	g := NewWithT(t)
	catalog := catalogOf(t, v1.AddToCatalog, builderOf("v3beta1", BeforeBackup).AddToCatalog, v2.AddToCatalog)
	clear(catalog.Versions("test.example.com", "BeforeBackup"))
	g.Expect(catalog.Versions("test.example.com", "beforebackup")).To(HaveExactElements(
		HaveField("Version", "v2"), HaveField("Version", "v1"), HaveField("Version", "v3beta1")))

	var names []string
	for _, hook := range catalog.Definitions() {
		names = append(names, hook.Hook+" "+hook.Version)
	}
	g.Expect(names).To(HaveExactElements("BeforeBackup v2", "BeforeBackup v1", "BeforeBackup v3beta1", "BeforeRestore v2", "ListVolumes v2"))
}

func TestDefinitionKnowsItsTypes(t *testing.T) {
	g := NewWithT(t)
	catalog := catalogOf(t, v2.AddToCatalog)
	list, err := catalog.Lookup(v2.ListVolumes)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(list.NewRequest()).To(Equal(&v2.ListVolumesRequest{}))
	g.Expect(list.NewResponse()).To(And(Equal(&v2.ListVolumesResponse{}), Not(BeIdenticalTo(list.NewResponse()))))
	g.Expect(list.CanBlock()).To(BeFalse())
	g.Expect(catalog.Lookup(v2.BeforeBackup)).To(HaveField("CanBlock()", true))
}

func TestEarliestRemovalDependsOnTheTrack(t *testing.T) {
	g := NewWithT(t)
	deprecation := &runtimecatalog.Deprecation{Release: "v1.4.2", Date: "2026-03-01", Replacement: "v2"}
	for version, want := range map[string]string{"v1": "v1.7 2027-03-01", "v1beta1": "v1.6 2026-09-01", "v1alpha1": "v1.4 2026-03-01"} {
		release, date, err := deprecation.EarliestRemoval(version)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(release + " " + date.Format(time.DateOnly)).To(Equal(want))
	}
	for _, invalid := range []*runtimecatalog.Deprecation{nil, {}} {
		g.Expect(invalid.EarliestRemoval("v1")).Error().To(HaveOccurred())
	}
}

func TestDeprecationNotice(t *testing.T) {
	g := NewWithT(t)
	catalog := catalogOf(t, v1.AddToCatalog, v2.AddToCatalog)
	g.Expect(catalog.Lookup(v2.BeforeBackup)).To(HaveField("DeprecationNotice()", ""))
	g.Expect(catalog.Lookup(v1.BeforeBackup)).To(HaveField("DeprecationNotice()",
		"test.example.com/v1 BeforeBackup is deprecated since v1.4.0: use v2; it may be removed in v1.7 or later, but not before 2027-03-01"))
}
