package main

import (
	"context"
	"errors"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	sdkhooks "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
)

// isControlPlane picks the Machines that the quota counts but never holds. A waiting worker would otherwise
// take the place that the repair of a control plane has just freed.
func isControlPlane(machine *clusterv1.Machine) bool {
	_, labelled := machine.Labels[clusterv1.MachineControlPlaneLabel]
	return labelled
}

// handleMachines registers the handlers for Machines. Only this SDK's manager calls them.
func handleMachines(srv *server.Server, api *management) error {
	return errors.Join(
		server.Handle(srv, "before-machine-create", sdkhooks.BeforeMachineCreate,
			func(ctx context.Context, req *sdkhooks.BeforeMachineCreateRequest, resp *sdkhooks.BeforeMachineCreateResponse) error {
				err := api.answer(ctx, "BeforeMachineCreate", req.Cluster.Name, resp)
				if err != nil || resp.Status != hooks.StatusSuccess || resp.RetryAfterSeconds > 0 || isControlPlane(&req.Machine) {
					return err
				}
				return api.enforceQuota(ctx, machineQuota, req.Settings, &req.Machine, &resp.CommonRetryResponse, &resp.CommonDetails)
			}, server.HandlerOptions{}),
		server.Handle(srv, "before-machine-drain", sdkhooks.BeforeMachineDrain,
			func(ctx context.Context, req *sdkhooks.BeforeMachineDrainRequest, resp *sdkhooks.BeforeMachineDrainResponse) error {
				return api.answer(ctx, "BeforeMachineDrain", req.Cluster.Name, resp)
			}, server.HandlerOptions{}),
		server.Handle(srv, "before-machine-terminate", sdkhooks.BeforeMachineTerminate,
			func(ctx context.Context, req *sdkhooks.BeforeMachineTerminateRequest, resp *sdkhooks.BeforeMachineTerminateResponse) error {
				return api.answer(ctx, "BeforeMachineTerminate", req.Cluster.Name, resp)
			}, server.HandlerOptions{}),
	)
}
