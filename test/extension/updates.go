package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/inplace"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/upgradeplan"
)

const (
	// versionsSetting lists the Kubernetes versions that have machine images.
	versionsSetting = "kubernetesVersions"
	// inPlaceSetting makes the sample claim that it can upgrade a Machine in place. It does not really change any Machine.
	inPlaceSetting = "pretendToUpgradeInPlace"
)

func handleUpdates(srv *server.Server, api *management) error {
	return errors.Join(
		server.Handle(srv, "generate-upgrade-plan", hooksv1.GenerateUpgradePlan, generateUpgradePlan, server.HandlerOptions{}),
		server.Handle(srv, "can-update-machine", hooksv1.CanUpdateMachine,
			func(ctx context.Context, req *hooksv1.CanUpdateMachineRequest, resp *hooksv1.CanUpdateMachineResponse) error {
				return inplace.CanUpdateMachine(ctx, req, resp, inPlaceChanges(req.Settings)...)
			}, server.HandlerOptions{}),
		server.Handle(srv, "can-update-machine-set", hooksv1.CanUpdateMachineSet,
			func(ctx context.Context, req *hooksv1.CanUpdateMachineSetRequest, resp *hooksv1.CanUpdateMachineSetResponse) error {
				return inplace.CanUpdateMachineSet(ctx, req, resp, inPlaceChanges(req.Settings)...)
			}, server.HandlerOptions{}),
		server.Handle(srv, "update-machine", hooksv1.UpdateMachine,
			func(ctx context.Context, req *hooksv1.UpdateMachineRequest, resp *hooksv1.UpdateMachineResponse) error {
				return api.answer(ctx, "UpdateMachine", req.Desired.Machine.Spec.ClusterName, resp)
			}, server.HandlerOptions{}),
	)
}

// inPlaceChanges describes what the extension can change in place. For any other change, Machines are replaced as usual.
func inPlaceChanges(settings map[string]string) []inplace.Visitor {
	if settings[inPlaceSetting] != "true" {
		return nil
	}
	return []inplace.Visitor{
		inplace.For(clusterv1.GroupVersion.WithKind("Machine"), func(_ context.Context, current, desired *clusterv1.MachineSpec) error {
			current.Version = desired.Version
			return nil
		}),
	}
}

// generateUpgradePlan upgrades the control plane one minor version at a time. The caller plans the workers' steps.
func generateUpgradePlan(_ context.Context, req *hooksv1.GenerateUpgradePlanRequest, resp *hooksv1.GenerateUpgradePlanResponse) error {
	available := strings.Fields(strings.ReplaceAll(req.Settings[versionsSetting], ",", " "))
	if len(available) == 0 {
		for minor := range 100 { // That is more minor releases than Kubernetes has had.
			available = append(available, fmt.Sprintf("v1.%d.0", minor))
		}
	}
	return upgradeplan.Generate(req, resp, available)
}
