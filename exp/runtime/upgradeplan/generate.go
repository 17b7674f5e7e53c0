package upgradeplan

import (
	"fmt"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
)

// Generate sets the steps of response. The control plane goes through the highest available version of each minor
// release on the way, and then to the requested version, which need not be listed. Among versions that have no order,
// such as v1.33.0+blue and v1.33.0+green, it takes the one that is listed last.
//
// The workers get no steps, so Cluster API upgrades them as seldom as the version skew allows.
//
// It is an error if a minor release on the way has no available version, or if the request is for a downgrade.
// After an error, response has no steps.
func Generate(request *hooksv1.GenerateUpgradePlanRequest, response *hooksv1.GenerateUpgradePlanResponse, available []string) error {
	response.ControlPlaneUpgrades, response.WorkersUpgrades = nil, nil
	u, err := upgradeOf(request)
	if err != nil {
		return err
	}
	highest, err := highestOfEachMinor(available, u.to.Major)
	if err != nil {
		return err
	}
	switch direction := u.to.compare(u.controlPlane); {
	case direction == equal:
		return nil
	case direction == lower || u.to.Major != u.controlPlane.Major:
		return fmt.Errorf("there is no upgrade from %s to %s", u.controlPlane.text, u.to.text)
	}
	var steps []hooksv1.UpgradeStep
	for minor := u.controlPlane.Minor; u.to.Minor-minor > 1; minor++ {
		step, ok := highest[minor+1]
		if !ok {
			return fmt.Errorf("the upgrade from %s to %s needs a version of v%d.%d, and none is available", u.controlPlane.text, u.to.text, u.to.Major, minor+1)
		}
		steps = append(steps, hooksv1.UpgradeStep{Version: step.text})
	}
	response.ControlPlaneUpgrades = append(steps, hooksv1.UpgradeStep{Version: u.to.text}) //nolint:gocritic // The response is set only on success.
	return nil
}

func highestOfEachMinor(available []string, major uint64) (map[uint64]version, error) {
	highest := map[uint64]version{}
	for _, text := range available {
		v, err := parse(text)
		if err != nil {
			return nil, fmt.Errorf("the available versions: %w", err)
		}
		if other, ok := highest[v.Minor]; v.Major == major && (!ok || v.compare(other) != lower) {
			highest[v.Minor] = v
		}
	}
	return highest, nil
}
