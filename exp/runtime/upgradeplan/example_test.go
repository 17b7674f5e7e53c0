package upgradeplan_test

import (
	"fmt"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/upgradeplan"
)

func ExampleGenerate() {
	request := &hooksv1.GenerateUpgradePlanRequest{FromControlPlaneKubernetesVersion: "v1.31.2", ToKubernetesVersion: "v1.34.1"}
	response := &hooksv1.GenerateUpgradePlanResponse{}
	if err := upgradeplan.Generate(request, response, []string{"v1.32.3", "v1.32.9", "v1.33.5"}); err != nil {
		panic(err)
	}
	fmt.Println(response.ControlPlaneUpgrades)
	// Output: [{v1.32.9} {v1.33.5} {v1.34.1}]
}

func ExampleValidate() {
	request := &hooksv1.GenerateUpgradePlanRequest{FromControlPlaneKubernetesVersion: "v1.32.0", ToKubernetesVersion: "v1.34.0"}
	response := &hooksv1.GenerateUpgradePlanResponse{ControlPlaneUpgrades: []hooksv1.UpgradeStep{{Version: "v1.34.0"}}}
	fmt.Println(upgradeplan.Validate(request, response))
	// Output: controlPlaneUpgrades: the step from v1.32.0 to v1.34.0 skips a minor release
}
