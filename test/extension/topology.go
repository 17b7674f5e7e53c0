package main

import (
	"errors"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
)

func handleTopology(srv *server.Server) error {
	return errors.Join(
		server.Handle(srv, "discover-variables", hooksv1.DiscoverVariables, changeNothing, server.HandlerOptions{}),
		server.Handle(srv, "generate-patches", hooksv1.GeneratePatches, changeNothing, server.HandlerOptions{}),
		server.Handle(srv, "validate-topology", hooksv1.ValidateTopology, changeNothing, server.HandlerOptions{}),
	)
}
