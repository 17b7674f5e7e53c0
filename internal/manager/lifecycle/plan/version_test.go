package plan

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestReaches(t *testing.T) {
	for _, tc := range []struct {
		why, running, wanted string
		want                 bool
	}{
		{"the same", "v1.33.1", "v1.33.1", true},
		{"without the v", "1.33.1", "v1.33.1", true},
		{"ahead", "v1.33.10", "v1.33.9", true},
		{"behind", "v1.33.9", "v1.33.10", false},
		{"a pre-release comes first", "v1.33.1-rc.1", "v1.33.1", false},
		{"a release follows its pre-release", "v1.33.1", "v1.33.1-rc.1", true},
		{"an earlier pre-release", "v1.33.1-beta.3", "v1.33.1-rc.1", false},
		{"an earlier candidate", "v1.33.1-rc.9", "v1.33.1-rc.10", false},
		{"EKS leaves out a zero patch", "1.34", "v1.34.0", true},
		{"EKS before the upgrade", "1.33", "v1.34.0", false},
		{"EKS picks a later patch for Nodes", "v1.34.2-eks-113cf36", "v1.34.0", true},
		{"or an earlier one", "v1.34.1-eks-113cf36", "v1.34.3", true},
		{"an EKS Node before the upgrade", "v1.33.9-eks-113cf36", "v1.34.0", false},
		{"GKE cuts off the build", "1.34.1", "1.34.1-gke.200", true},
		{"an earlier GKE build", "v1.34.1-gke.99", "1.34.1-gke.200", false},
		{"k0smotron's workers have no suffix", "v1.34.1", "v1.34.1-k0s.0", true},
		{"its control plane has one", "v1.34.1-k0s.0", "v1.34.1", true},
		{"its kubelets have a shorter one", "v1.34.1+k0s", "v1.34.1+k0s.1", true},
		{"an earlier RKE2 release", "v1.34.1+rke2r1", "v1.34.1+rke2r2", false},
		{"the wanted RKE2 release", "v1.34.1+rke2r2", "v1.34.1+rke2r2", true},
		{"a name can never be seen to arrive, so it is not awaited", "v1.34.1", "latest", true},
	} {
		NewWithT(t).Expect(reaches(tc.running, tc.wanted)).To(Equal(tc.want), tc.why)
	}
}

func TestSameSpec(t *testing.T) {
	for _, tc := range []struct {
		why, from, to, running string
		want                   bool
	}{
		{"a leading v", "1.33.1", "v1.33.1", "v1.33.1", true},
		{"a zero patch", "v1.33", "v1.33.0", "1.33", true},
		{"a patch on a minor version", "v1.33", "v1.33.4", "1.33", false},
		{"a provider adds a suffix", "v1.33.1", "v1.33.1+k0s.0", "v1.33.1+k0s.0", true},
		{"GitOps takes it off", "v1.33.1+k0s.0", "v1.33.1", "v1.33.1+k0s.0", true},
		{"another suffix", "v1.34.1+rke2r1", "v1.34.1+rke2r2", "v1.34.1+rke2r1", false},
		{"another suffix by way of none", "v1.34.1", "v1.34.1+rke2r2", "v1.34.1+rke2r1", false},
		{"a pre-release is no suffix", "v1.34.0-rc.1", "v1.34.0", "v1.34.0-rc.1", false},
		{"names", "stable", "rapid", "v1.34.0", false},
	} {
		NewWithT(t).Expect(sameSpec(tc.from, tc.to, []string{tc.running})).To(Equal(tc.want), tc.why)
	}
}

func TestHookSets(t *testing.T) {
	g := NewWithT(t)
	set, valid := ParseHooks("afterclusterupgrade, BeforeClusterCreate", ClusterHooks)
	g.Expect(valid).To(BeTrue())
	g.Expect(set.String()).To(Equal("BeforeClusterCreate,AfterClusterUpgrade"))
	for _, text := range []string{"", "All", "BeforeClusterCreate,"} {
		set, valid := ParseHooks(text, ClusterHooks)
		g.Expect(valid).To(BeFalse(), text)
		g.Expect(set).To(BeZero(), text)
	}
}
