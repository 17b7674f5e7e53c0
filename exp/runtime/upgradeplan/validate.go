package upgradeplan

import (
	"errors"
	"fmt"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
)

// maxSkew is how many minor releases a kubelet may be behind the API server.
const maxSkew = 3

// Validate returns an error for the first mistake in a plan:
//
//   - The versions of each list must rise, and end at the requested version. A list must be empty if nothing is left to upgrade.
//   - The control plane must not skip a minor release.
//   - The workers' list may be empty, which leaves their steps to Cluster API. Otherwise it takes its versions from the
//     control plane's, and each step crosses at most three minor releases.
func Validate(request *hooksv1.GenerateUpgradePlanRequest, response *hooksv1.GenerateUpgradePlanResponse) error {
	u, err := upgradeOf(request)
	if err != nil {
		return err
	}
	if err := validateSteps(u.controlPlane, u.to, response.ControlPlaneUpgrades, validateControlPlaneStep); err != nil {
		return fmt.Errorf("controlPlaneUpgrades: %w", err)
	}
	workersSteps := response.WorkersUpgrades
	if len(workersSteps) == 0 {
		if u.to.compare(u.workers) != unordered {
			return nil
		}
		// Cluster API plans this one step, and still needs to know that it is not a downgrade.
		workersSteps = []hooksv1.UpgradeStep{{Version: u.to.text}}
	}
	path := controlPlanePath{u.controlPlane.text: 0}
	for i, step := range response.ControlPlaneUpgrades {
		path[step.Version] = i + 1
	}
	if err := validateSteps(u.workers, u.to, workersSteps, path.validateWorkersStep); err != nil {
		return fmt.Errorf("workersUpgrades: %w", err)
	}
	return nil
}

func validateSteps(current, target version, steps []hooksv1.UpgradeStep, validateStep func(from, to version) error) error {
	if current.compare(target) == equal && len(steps) > 0 {
		return errors.New("it must be empty, because nothing is left to upgrade")
	}
	for _, step := range steps {
		next, err := parse(step.Version)
		if err != nil {
			return err
		}
		if direction := next.compare(current); direction == lower || direction == equal {
			return fmt.Errorf("%s is not higher than %s, which comes before it", next.text, current.text)
		}
		if err := validateStep(current, next); err != nil {
			return err
		}
		current = next
	}
	if current.compare(target) != equal {
		return fmt.Errorf("it stops at %s, and must end at %s", current.text, target.text)
	}
	return nil
}

func validateControlPlaneStep(from, to version) error {
	if to.Minor-from.Minor > 1 {
		return fmt.Errorf("the step from %s to %s skips a minor release", from.text, to.text)
	}
	return nil
}

// controlPlanePath has the position of the control plane's current version, and of each version that it will have.
type controlPlanePath map[string]int

func (p controlPlanePath) validateWorkersStep(from, to version) error {
	fromPosition, hasFrom := p["v"+from.String()]
	toPosition, hasTo := p[to.text]
	switch {
	case !hasTo && len(p) > 1:
		return fmt.Errorf("%s is neither the control plane's version nor one of its steps", to.text)
	case to.compare(from) == unordered && (!hasFrom || !hasTo || toPosition < fromPosition):
		return fmt.Errorf("%s cannot follow %s, because the control plane does not take them in that order", to.text, from.text)
	case to.Minor-from.Minor > maxSkew:
		return fmt.Errorf("the step from %s to %s leaves the workers more than %d minor releases behind the control plane", from.text, to.text, maxSkew)
	}
	return nil
}
