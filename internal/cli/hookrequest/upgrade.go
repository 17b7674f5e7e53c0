package hookrequest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
)

const (
	// maxSkew is how many minor versions the workers may be behind the control plane.
	maxSkew = 3
	// maxMinors is more than Kubernetes has had.
	maxMinors = 100
)

// HasFrom reports whether a hook's request has a version that an upgrade or an update starts from.
func HasFrom(hook string) bool {
	return slices.Contains([]string{
		"BeforeClusterUpgrade", "BeforeControlPlaneUpgrade", "BeforeWorkersUpgrade", "GenerateUpgradePlan", "CanUpdateMachine", "CanUpdateMachineSet",
	}, hook)
}

type upgrade struct {
	from, to              string
	controlPlane, workers []hooksv1.UpgradeStep
}

// upgrade goes to the Cluster's version, through the first release of each minor version on the way.
func (s *Subject) upgrade() (upgrade, error) {
	sample := SampleCluster()
	u := upgrade{to: cmp.Or(cmp.Or(s.Cluster, sample).Spec.Topology.Version, sample.Spec.Topology.Version)}
	to, toErr := version.ParseGeneric(u.to)
	if s.From == "" {
		if u.from = u.to; toErr == nil && to.Minor() > 0 {
			u.from = fmt.Sprintf("v%d.%d.0", to.Major(), to.Minor()-1)
		}
	} else {
		u.from = "v" + strings.TrimPrefix(s.From, "v")
		from, err := version.ParseSemantic(u.from)
		if err != nil {
			return u, cli.Usagef("--from %.80q is not a version such as v1.33.0", s.From)
		}
		if toErr != nil || from.Major() != to.Major() || from.GreaterThan(to) || u.from == u.to || to.Minor()-from.Minor() > maxMinors {
			return u, cli.Usagef("there is no upgrade from %.80s to %.80s, the version of the Cluster's topology: pass an earlier version, or another Cluster", u.from, u.to)
		}
		for minor := from.Minor() + 1; minor < to.Minor(); minor++ {
			step := hooksv1.UpgradeStep{Version: fmt.Sprintf("v%d.%d.0", to.Major(), minor)}
			if u.controlPlane = append(u.controlPlane, step); len(u.controlPlane)%maxSkew == 0 {
				u.workers = append(u.workers, step)
			}
		}
	}
	last := hooksv1.UpgradeStep{Version: u.to}
	u.controlPlane, u.workers = append(u.controlPlane, last), append(u.workers, last)
	return u, nil
}
