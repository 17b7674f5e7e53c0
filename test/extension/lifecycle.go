package main

import (
	"context"
	"errors"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
)

func handleLifecycle(srv *server.Server, api *management) error {
	return errors.Join(
		server.Handle(srv, "before-cluster-create", hooksv1.BeforeClusterCreate,
			func(ctx context.Context, req *hooksv1.BeforeClusterCreateRequest, resp *hooksv1.BeforeClusterCreateResponse) error {
				return api.answer(ctx, "BeforeClusterCreate", req.Cluster.Name, resp)
			}, server.HandlerOptions{}),
		server.Handle(srv, "after-control-plane-initialized", hooksv1.AfterControlPlaneInitialized,
			func(ctx context.Context, req *hooksv1.AfterControlPlaneInitializedRequest, resp *hooksv1.AfterControlPlaneInitializedResponse) error {
				return api.answer(ctx, "AfterControlPlaneInitialized", req.Cluster.Name, resp)
			}, server.HandlerOptions{}),
		server.Handle(srv, "before-cluster-upgrade", hooksv1.BeforeClusterUpgrade,
			func(ctx context.Context, req *hooksv1.BeforeClusterUpgradeRequest, resp *hooksv1.BeforeClusterUpgradeResponse) error {
				return api.answer(ctx, "BeforeClusterUpgrade", req.Cluster.Name, resp)
			}, server.HandlerOptions{}),
		server.Handle(srv, "before-control-plane-upgrade", hooksv1.BeforeControlPlaneUpgrade,
			func(ctx context.Context, req *hooksv1.BeforeControlPlaneUpgradeRequest, resp *hooksv1.BeforeControlPlaneUpgradeResponse) error {
				return api.answer(ctx, "BeforeControlPlaneUpgrade", req.Cluster.Name, resp)
			}, server.HandlerOptions{}),
		server.Handle(srv, "after-control-plane-upgrade", hooksv1.AfterControlPlaneUpgrade,
			func(ctx context.Context, req *hooksv1.AfterControlPlaneUpgradeRequest, resp *hooksv1.AfterControlPlaneUpgradeResponse) error {
				return api.answer(ctx, "AfterControlPlaneUpgrade", req.Cluster.Name, resp)
			}, server.HandlerOptions{}),
		server.Handle(srv, "before-workers-upgrade", hooksv1.BeforeWorkersUpgrade,
			func(ctx context.Context, req *hooksv1.BeforeWorkersUpgradeRequest, resp *hooksv1.BeforeWorkersUpgradeResponse) error {
				return api.answer(ctx, "BeforeWorkersUpgrade", req.Cluster.Name, resp)
			}, server.HandlerOptions{}),
		server.Handle(srv, "after-workers-upgrade", hooksv1.AfterWorkersUpgrade,
			func(ctx context.Context, req *hooksv1.AfterWorkersUpgradeRequest, resp *hooksv1.AfterWorkersUpgradeResponse) error {
				return api.answer(ctx, "AfterWorkersUpgrade", req.Cluster.Name, resp)
			}, server.HandlerOptions{}),
		server.Handle(srv, "after-cluster-upgrade", hooksv1.AfterClusterUpgrade,
			func(ctx context.Context, req *hooksv1.AfterClusterUpgradeRequest, resp *hooksv1.AfterClusterUpgradeResponse) error {
				return api.answer(ctx, "AfterClusterUpgrade", req.Cluster.Name, resp)
			}, server.HandlerOptions{}),
		server.Handle(srv, "before-cluster-delete", hooksv1.BeforeClusterDelete,
			func(ctx context.Context, req *hooksv1.BeforeClusterDeleteRequest, resp *hooksv1.BeforeClusterDeleteResponse) error {
				return api.answer(ctx, "BeforeClusterDelete", req.Cluster.Name, resp)
			}, server.HandlerOptions{}),
	)
}
