package main

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
)

// maxUpgradeSteps is more minor releases than Kubernetes has had.
const maxUpgradeSteps = 100

func handleUpdates(srv *server.Server, api *management) error {
	return errors.Join(
		server.Handle(srv, "generate-upgrade-plan", hooksv1.GenerateUpgradePlan, generateUpgradePlan, server.HandlerOptions{}),
		// No patch means that nothing can be changed in place, so Machines are replaced as usual.
		server.Handle(srv, "can-update-machine", hooksv1.CanUpdateMachine, changeNothing, server.HandlerOptions{}),
		server.Handle(srv, "can-update-machine-set", hooksv1.CanUpdateMachineSet, changeNothing, server.HandlerOptions{}),
		server.Handle(srv, "update-machine", hooksv1.UpdateMachine,
			func(ctx context.Context, req *hooksv1.UpdateMachineRequest, resp *hooksv1.UpdateMachineResponse) error {
				return api.answer(ctx, "UpdateMachine", req.Desired.Machine.Spec.ClusterName, resp)
			}, server.HandlerOptions{}),
	)
}

func changeNothing[Req hooks.Request, Resp hooks.Response](context.Context, Req, Resp) error {
	return nil
}

// generateUpgradePlan takes the control plane through every minor version, and leaves the workers' steps to the caller.
func generateUpgradePlan(_ context.Context, req *hooksv1.GenerateUpgradePlanRequest, resp *hooksv1.GenerateUpgradePlanResponse) error {
	from, fromErr := version.ParseSemantic(req.FromControlPlaneKubernetesVersion)
	to, toErr := version.ParseSemantic(req.ToKubernetesVersion)
	if err := errors.Join(fromErr, toErr); err != nil {
		return err
	}
	if from.Major() != to.Major() || to.LessThan(from) || to.Minor()-from.Minor() > maxUpgradeSteps {
		return fmt.Errorf("there is no upgrade from v%s to v%s", from, to)
	}
	for minor := from.Minor() + 1; minor < to.Minor(); minor++ {
		resp.ControlPlaneUpgrades = append(resp.ControlPlaneUpgrades, hooksv1.UpgradeStep{Version: fmt.Sprintf("v%d.%d.0", to.Major(), minor)})
	}
	if req.FromControlPlaneKubernetesVersion != req.ToKubernetesVersion {
		resp.ControlPlaneUpgrades = append(resp.ControlPlaneUpgrades, hooksv1.UpgradeStep{Version: req.ToKubernetesVersion})
	}
	return nil
}
