package call

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/cli/ownhook"
	"github.com/capi-runtime/runtime-sdk/internal/cli/target"
)

// callOwn calls a hook that only an OpenAPI document describes. Without its Go types, a request cannot be converted between versions.
func (o *options) callOwn(cmd *cobra.Command, name string, subject *hookrequest.Subject) (*report, error) {
	all, err := ownhook.Read(o.documents, cmd.InOrStdin(), hookrequest.Catalog())
	if err != nil {
		return nil, err
	}
	versions := slices.DeleteFunc(slices.Clone(all), func(h ownhook.Hook) bool { return !hookrequest.SameName(h.GroupVersionHook.Hook, name) })
	if len(versions) == 0 {
		if _, err := hookrequest.Find(name); err != nil {
			return nil, cli.Usagef("there is no hook %.80q, neither built in nor in the OpenAPI documents, which have %.500q", name, namesOf(all))
		}
		return o.callBuiltIn(cmd, name, subject)
	}
	hook := versions[0].GroupVersionHook.Hook
	given, err := o.readOwnRequest(cmd, versions)
	if err != nil {
		return nil, err
	}
	extension, err := o.discover(cmd)
	if err != nil {
		return nil, err
	}
	handlers, err := o.choose(extension, hook, slices.DeleteFunc(slices.Clone(extension.Handlers), func(h runtimeregistry.Handler) bool {
		return !slices.ContainsFunc(versions, func(v ownhook.Hook) bool { return v.Group == h.Hook.Group && hookrequest.SameName(hook, h.Hook.Hook) })
	}))
	if err != nil {
		return nil, err
	}

	requests := make([]*ownhook.Request, len(handlers))
	for i, h := range handlers {
		if requests[i], err = ownRequest(versions, h, given, subject); err != nil {
			return nil, err
		}
	}
	exchanges := make([]target.Exchange, len(handlers))
	for i, h := range handlers {
		if exchanges[i].Result, err = extension.CallOwn(cmd.Context(), h, requests[i]); err != nil {
			return nil, err
		}
	}
	r := newReport(extension, hook, exchanges)
	if given == nil {
		r.Notes = append(r.Notes, "The request has made-up values in its required fields. Pass yours with --request.")
	}
	return r, nil
}

func namesOf(all ownhook.Hooks) []string {
	var names []string
	for _, h := range all {
		names = append(names, h.GroupVersionHook.Hook)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// readOwnRequest returns nil without --request.
func (o *options) readOwnRequest(cmd *cobra.Command, versions ownhook.Hooks) (*ownhook.Request, error) {
	if !cmd.Flags().Changed("request") {
		return nil, nil
	}
	object, err := hookrequest.ReadOne(o.request, cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	if matching := versions.Of(object); len(matching) == 1 {
		return matching[0].Decode(object)
	}
	return nil, object.Errorf("it needs the kind %sRequest, and an apiVersion of that hook, such as %s", versions[0].GroupVersionHook.Hook, versions[0].GroupVersion())
}

func ownRequest(versions ownhook.Hooks, h runtimeregistry.Handler, given *ownhook.Request, subject *hookrequest.Subject) (*ownhook.Request, error) {
	switch version, known := versions.Find(h.Hook); {
	case !known:
		return nil, fmt.Errorf("the handler %s is at %s, which the OpenAPI documents do not have", h.Name, h.Hook.GroupVersion())
	case given == nil:
		return version.Sample(cmp.Or(subject.Cluster, hookrequest.SampleCluster()))
	case given.APIVersion != h.Hook.GroupVersion().String():
		return nil, cli.Usagef("the request is at %s, and the handler %s is at %s: only the hook's Go types can convert it", given.APIVersion, h.Name, h.Hook.GroupVersion())
	}
	return given, nil
}
