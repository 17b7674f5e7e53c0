package main

import (
	"context"
	"errors"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	sdkhooks "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
)

// handleLifecycle registers handlers at v1alpha2. They also serve upstream Cluster API, because the server converts v1alpha1.
func handleLifecycle(srv *server.Server, api *management) error {
	return errors.Join(
		server.Handle(srv, "before-cluster-create", v1alpha2.BeforeClusterCreate,
			func(ctx context.Context, req *v1alpha2.BeforeClusterCreateRequest, resp *v1alpha2.BeforeClusterCreateResponse) error {
				err := api.answer(ctx, "BeforeClusterCreate", req.Cluster.Name, resp)
				if err != nil || resp.Status != hooks.StatusSuccess || resp.RetryAfterSeconds > 0 {
					return err
				}
				return api.enforceQuota(ctx, clusterQuota, req.Settings, &req.Cluster, &resp.CommonRetryResponse, &resp.CommonDetails)
			}, server.HandlerOptions{}),
		server.Handle(srv, "after-control-plane-initialized", v1alpha2.AfterControlPlaneInitialized,
			func(ctx context.Context, req *v1alpha2.AfterControlPlaneInitializedRequest, resp *v1alpha2.AfterControlPlaneInitializedResponse) error {
				return api.answer(ctx, "AfterControlPlaneInitialized", req.Cluster.Name, resp)
			}, server.HandlerOptions{}),
		server.Handle(srv, "before-cluster-upgrade", v1alpha2.BeforeClusterUpgrade,
			func(ctx context.Context, req *v1alpha2.BeforeClusterUpgradeRequest, resp *v1alpha2.BeforeClusterUpgradeResponse) error {
				return api.answer(ctx, "BeforeClusterUpgrade", req.Cluster.Name, resp)
			}, server.HandlerOptions{}),
		server.Handle(srv, "before-control-plane-upgrade", v1alpha2.BeforeControlPlaneUpgrade,
			func(ctx context.Context, req *v1alpha2.BeforeControlPlaneUpgradeRequest, resp *v1alpha2.BeforeControlPlaneUpgradeResponse) error {
				return api.answer(ctx, "BeforeControlPlaneUpgrade", req.Cluster.Name, resp)
			}, server.HandlerOptions{}),
		server.Handle(srv, "after-control-plane-upgrade", v1alpha2.AfterControlPlaneUpgrade,
			func(ctx context.Context, req *v1alpha2.AfterControlPlaneUpgradeRequest, resp *v1alpha2.AfterControlPlaneUpgradeResponse) error {
				return api.answer(ctx, "AfterControlPlaneUpgrade", req.Cluster.Name, resp)
			}, server.HandlerOptions{}),
		server.Handle(srv, "before-workers-upgrade", v1alpha2.BeforeWorkersUpgrade,
			func(ctx context.Context, req *v1alpha2.BeforeWorkersUpgradeRequest, resp *v1alpha2.BeforeWorkersUpgradeResponse) error {
				return api.answer(ctx, "BeforeWorkersUpgrade", req.Cluster.Name, resp)
			}, server.HandlerOptions{}),
		server.Handle(srv, "after-workers-upgrade", v1alpha2.AfterWorkersUpgrade,
			func(ctx context.Context, req *v1alpha2.AfterWorkersUpgradeRequest, resp *v1alpha2.AfterWorkersUpgradeResponse) error {
				return api.answer(ctx, "AfterWorkersUpgrade", req.Cluster.Name, resp)
			}, server.HandlerOptions{}),
		server.Handle(srv, "after-cluster-upgrade", v1alpha2.AfterClusterUpgrade,
			func(ctx context.Context, req *v1alpha2.AfterClusterUpgradeRequest, resp *v1alpha2.AfterClusterUpgradeResponse) error {
				return api.answer(ctx, "AfterClusterUpgrade", req.Cluster.Name, resp)
			}, server.HandlerOptions{}),
		server.Handle(srv, "before-cluster-delete", v1alpha2.BeforeClusterDelete,
			func(ctx context.Context, req *v1alpha2.BeforeClusterDeleteRequest, resp *v1alpha2.BeforeClusterDeleteResponse) error {
				return api.answer(ctx, "BeforeClusterDelete", req.Cluster.Name, resp)
			}, server.HandlerOptions{}),
		// Only this SDK's manager calls this one.
		server.Handle(srv, "after-cluster-delete", sdkhooks.AfterClusterDelete,
			func(ctx context.Context, req *sdkhooks.AfterClusterDeleteRequest, resp *sdkhooks.AfterClusterDeleteResponse) error {
				return api.answer(ctx, "AfterClusterDelete", req.Cluster.Name, resp)
			}, server.HandlerOptions{}),
	)
}
