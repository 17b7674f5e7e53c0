package render

import (
	"cmp"
	"context"
	"reflect"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render/rollout"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render/variables"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsontree"
)

// start does what comes before the first patch: it defines, defaults and validates the variables, and lays out the templates.
func (r *run) start(ctx context.Context) error {
	if err := r.define(ctx); err != nil {
		return err
	}
	cluster, err := r.admit(ctx)
	if err != nil {
		return err
	}
	existing := map[rollout.Place]string{}
	for _, object := range cmp.Or(r.older, &Result{}).Objects {
		existing[object.Place] = jsontree.StringAt(object.Value, "metadata.name")
	}
	if r.layout, err = newLayout(ctx, r.in, cluster, existing); err != nil {
		return err
	}
	for _, note := range r.layout.notes {
		r.notef("%s", note)
	}
	for _, patch := range r.in.Class.Spec.Patches {
		if patch.External != nil && patch.EnabledIf != "" {
			r.notef("Cluster API ignores enabledIf on an external patch, so %q always applies.", patch.Name)
		}
	}
	return nil
}

func (r *run) define(ctx context.Context) error {
	if err := r.definitions.Add(ctx, clusterv1.VariableDefinitionFromInline, r.in.Class.Spec.Variables); err != nil {
		return cli.Usagef("%s", clean("ClusterClass "+r.in.Class.Name+": "+err.Error()))
	}
	for i, s := range r.steps {
		for _, handler := range s.discoverers {
			response, err := r.call(ctx, discoverVariables, handler, &hooksv1.DiscoverVariablesRequest{CommonRequest: hooks.CommonRequest{Settings: s.external.Settings}})
			if err == nil {
				err = r.definitions.Add(ctx, s.name, response.(*hooksv1.DiscoverVariablesResponse).Variables)
			}
			if err != nil && !r.in.StandIn {
				return failedStep(s, err)
			}
			if err != nil {
				r.steps[i].getsAllVariables = true
				r.notef("The request has all of the Cluster's variables, and may lack defaults: %v", err)
			}
		}
	}
	return nil
}

// admit returns the Cluster as upstream's webhook would store it.
func (r *run) admit(ctx context.Context) (*clusterv1.Cluster, error) {
	cluster, old := r.in.Cluster.DeepCopy(), &clusterv1.Cluster{}
	if r.older != nil {
		old = r.older.cluster
	}
	cluster.UID = cmp.Or(cluster.UID, old.UID, uidStandIn)
	topology := &cluster.Spec.Topology
	topology.Version = withV(topology.Version)
	err := r.definitions.Default(topology)

	// A Cluster that is not edited keeps the defaults that it got when it was stored.
	if err == nil && r.older != nil && reflect.DeepEqual(r.older.written.Spec.Topology, r.in.Cluster.Spec.Topology) {
		stored := old.Spec.Topology.DeepCopy()
		err = r.definitions.Default(stored)
		if paths := variables.Differing(stored, topology); len(paths) > 0 {
			r.notef("The existing Cluster keeps its old defaults in %s. The new ones apply to new Clusters, and when its variables are written again.", strings.Join(paths, ", "))
		}
		*topology = *stored
	}
	if err != nil {
		return nil, cli.Usagef("%s", clean(err.Error()))
	}

	errs := r.definitions.Validate(ctx, topology, &old.Spec.Topology)
	if len(errs) > 0 && r.in.StandIn {
		r.notef("Cluster API would reject this Cluster: %v", errs[0])
		return cluster, nil
	}
	return cluster, invalid("Cluster "+cluster.Name, errs)
}
