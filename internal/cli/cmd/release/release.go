// Package release is the command that removes our holds and state from Clusters, their parts and Machines.
package release

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
)

// released is one object that had our marks.
type released struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Hold is the hook that held it, if one did.
	Hold  plan.Hook `json:"hold,omitempty"`
	Error string    `json:"error,omitempty"`
}

type report struct {
	DryRun  bool       `json:"dryRun"`
	Objects []released `json:"objects"`
	// OptedIn names the namespaces in which the webhooks still apply.
	OptedIn []string `json:"optedInNamespaces"`
}

// New returns the command.
func New() *cobra.Command {
	var (
		namespace   string
		all, dryRun bool
		groups      []string
	)
	cmd := &cobra.Command{
		Use:   "release (--namespace NAME | --all-namespaces)",
		Short: "Lift every lifecycle hold and finalizer, even if the manager is down",
		Long: `Takes the pauses, finalizers and state of lifecycle hooks off Clusters, their control planes, their workers and Machines.
No hook is called: what was held starts to provision, upgrade or be torn down. A pause that someone else asked for stays.

It needs the verb manage on lifecyclehooks.sdk.runtime.cluster.x-k8s.io, which cluster admins have.

Namespaces keep their label, so that no gate stays open by accident. While one has it, a running manager adds its
finalizers and deletion hooks again, and with no manager the webhooks refuse changes to Clusters, new Machines, and deletions.
A Cluster that was deleted while held at create takes its workers with it, so there the label has to come off first.`,
		Example: "  runtime-sdk release --all-namespaces --dry-run\n  runtime-sdk release -n team-a",
		Args:    cobra.NoArgs,
	}
	kubeconfig, output := cli.AddKubeconfigFlags(cmd), cli.AddOutputFlag(cmd, "table", "json")
	cmd.Flags().StringVarP(&namespace, "namespace", "n", "", "Release the Clusters and Machines of this namespace")
	cmd.Flags().BoolVarP(&all, "all-namespaces", "A", false, "Release every Cluster and Machine")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "Only list what would be released")
	cmd.Flags().StringSliceVar(&groups, "extra-api-groups", nil, "API groups of control planes that were added to the manager with the flag of this name")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if all == (namespace != "") {
			return cli.Usagef("pass either --namespace NAME or --all-namespaces")
		}
		config, err := kubeconfig.Load()
		if err != nil {
			return err
		}
		r := report{DryRun: dryRun, Objects: []released{}, OptedIn: []string{}}
		err = r.run(cmd.Context(), config, namespace, groups)
		if output.IsJSON() {
			return errors.Join(err, cli.PrintJSON(cmd.OutOrStdout(), r))
		}
		if err != nil && len(r.Objects) == 0 {
			return err
		}
		err = errors.Join(err, r.print(cmd.OutOrStdout()))
		if len(r.OptedIn) > 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "\nThe webhooks still apply, and refuse changes and deletions while no manager runs. To opt out:\n  kubectl label namespace %s %s- %s-\n",
				strings.Join(r.OptedIn, " "), runtimev1.LifecycleHooksLabel, runtimev1.MachineHooksLabel)
		}
		return err
	}
	return cmd
}

func (r *report) run(ctx context.Context, config *rest.Config, namespace string, groups objects.Groups) error {
	config.QPS = -1 // the API server paces its clients
	scheme := runtime.NewScheme()
	if err := clusterv1.AddToScheme(scheme); err != nil {
		return err
	}
	c, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	api, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	if err := r.findOptedIn(ctx, c, namespace); err != nil {
		return err
	}
	kinds, err := groups.ServedKinds(ctx, api.RESTClient())
	errs := []error{err}
	for _, kind := range kinds {
		prepare := releasePart
		if kind.GroupVersionKind == objects.MachineKind {
			prepare = releaseMachine
		}
		errs = append(errs, r.releaseAll(ctx, c, kind.GroupVersionKind, namespace, prepare))
	}
	return errors.Join(append(errs, r.releaseAll(ctx, c, clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind), namespace, releaseCluster))...)
}

func (r *report) findOptedIn(ctx context.Context, c client.Client, name string) error {
	list := objects.NewNamespaceList()
	if name != "" {
		list.Items = []metav1.PartialObjectMetadata{*objects.NewNamespace()}
		if err := c.Get(ctx, client.ObjectKey{Name: name}, &list.Items[0]); err != nil {
			return fmt.Errorf("reading namespace %s: %w", name, err)
		}
	} else if err := c.List(ctx, list); err != nil {
		return fmt.Errorf("listing namespaces: %w", err)
	}
	for _, namespace := range list.Items {
		if objects.OptedIn(&namespace) || objects.MachinesOptedIn(&namespace) {
			r.OptedIn = append(r.OptedIn, namespace.Name)
		}
	}
	return nil
}

// planner returns the hook that holds an object, and the write that releases it, or nil if it has none of our marks.
type planner func(*unstructured.Unstructured) (plan.Hook, func(context.Context, client.Client) error, error)

// releaseAll goes on after an error, so that one stuck object does not keep the others held.
func (r *report) releaseAll(ctx context.Context, c client.Client, kind schema.GroupVersionKind, namespace string, prepare planner) error {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind)
	if err := c.List(ctx, list, client.InNamespace(namespace)); meta.IsNoMatchError(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("listing %s objects: %w", kind.Kind, err)
	}
	failures := 0
	for i := range list.Items {
		object := &list.Items[i]
		hold, write, err := prepare(object)
		if err == nil && write == nil {
			continue
		}
		entry := released{Kind: kind.Kind, Namespace: object.GetNamespace(), Name: object.GetName(), Hold: hold}
		if err == nil && !r.DryRun {
			err = releaseOne(ctx, c, kind, client.ObjectKeyFromObject(object), prepare)
		}
		if err != nil {
			entry.Error = err.Error()
			failures++
		}
		r.Objects = append(r.Objects, entry)
	}
	if failures > 0 {
		return fmt.Errorf("%d %s objects were not released", failures, kind.Kind)
	}
	return nil
}

func releaseOne(ctx context.Context, c client.Client, kind schema.GroupVersionKind, key client.ObjectKey, prepare planner) error {
	return client.IgnoreNotFound(retry.RetryOnConflict(objects.ConflictBackoff, func() error {
		object, err := objects.Get(ctx, c, kind, key)
		if err != nil || object == nil {
			return err
		}
		_, write, err := prepare(object)
		if err != nil || write == nil {
			return err
		}
		return write(ctx, c)
	}))
}

func (r *report) print(w io.Writer) error {
	if len(r.Objects) == 0 {
		_, err := fmt.Fprintln(w, "Nothing to release.")
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "NAMESPACE\tOBJECT\tHELD BY\tRESULT")
	for _, o := range r.Objects {
		hold, result := "-", "released"
		if o.Hold != "" {
			hold = string(o.Hold)
		}
		if o.Error != "" {
			result = o.Error
		} else if r.DryRun {
			result = "would be released"
		}
		fmt.Fprintf(table, "%s\t%s/%s\t%s\t%s\n", o.Namespace, o.Kind, o.Name, hold, result)
	}
	return table.Flush()
}
