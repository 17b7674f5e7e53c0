// Package release is the command that takes everything of ours off Clusters and their control planes.
package release

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/machine"
	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/objects"
)

// conflictBackoff outlasts the burst of status writes with which Cluster API greets an unpaused Cluster.
var conflictBackoff = wait.Backoff{Steps: 12, Duration: 10 * time.Millisecond, Factor: 1.5, Jitter: 0.5}

// released is one object that had something of ours.
type released struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Hold is the hook that held it, if one did.
	Hold  machine.Hook `json:"hold,omitempty"`
	Error string       `json:"error,omitempty"`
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
	)
	cmd := &cobra.Command{
		Use:   "release (--namespace NAME | --all-namespaces)",
		Short: "Lift every lifecycle hold and finalizer, with no manager running",
		Long: `Takes the pauses, finalizers and state of lifecycle hooks off Clusters and their control planes. No hook is called:
held Clusters start to provision, upgrade or be torn down. A pause that someone else asked for stays.

It needs the verb manage on lifecyclehooks.sdk.runtime.cluster.x-k8s.io, which cluster admins have.

Namespaces keep their label, so that no gate stays open by accident. While one has it, a running manager adds its
finalizer again, and with no manager the webhooks refuse changes to Clusters and the deletion of their parts.
A Cluster that was deleted while held at create takes its workers with it, so there the label has to come off first.`,
		Example: "  runtime-sdk release --all-namespaces --dry-run\n  runtime-sdk release -n team-a",
		Args:    cobra.NoArgs,
	}
	kubeconfig, output := cli.AddKubeconfigFlags(cmd), cli.AddOutputFlag(cmd, "table", "json")
	cmd.Flags().StringVarP(&namespace, "namespace", "n", "", "Release the Clusters of this namespace")
	cmd.Flags().BoolVarP(&all, "all-namespaces", "A", false, "Release every Cluster")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "Only list what would be released")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if all == (namespace != "") {
			return cli.Usagef("pass either --namespace NAME or --all-namespaces")
		}
		config, err := kubeconfig.Load()
		if err != nil {
			return err
		}
		r := report{DryRun: dryRun, Objects: []released{}, OptedIn: []string{}}
		err = r.run(cmd.Context(), config, namespace)
		if output.IsJSON() {
			return errors.Join(err, cli.PrintJSON(cmd.OutOrStdout(), r))
		}
		if err != nil && len(r.Objects) == 0 {
			return err
		}
		err = errors.Join(err, r.print(cmd.OutOrStdout()))
		if len(r.OptedIn) > 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "\nThe webhooks still apply, and refuse changes and deletions while no manager runs. To opt out:\n  kubectl label namespace %s %s-\n",
				strings.Join(r.OptedIn, " "), objects.OptInLabel)
		}
		return err
	}
	return cmd
}

func (r *report) run(ctx context.Context, config *rest.Config, namespace string) error {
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
	planeKinds, err := objects.ControlPlaneKinds(ctx, api.RESTClient())
	if err != nil {
		return fmt.Errorf("listing the kinds of control plane: %w", err)
	}
	var errs []error
	for _, kind := range planeKinds {
		errs = append(errs, r.releaseAll(ctx, c, kind.GroupVersionKind, namespace, releaseControlPlane))
	}
	return errors.Join(append(errs, r.releaseAll(ctx, c, clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind), namespace, releaseCluster))...)
}

func (r *report) findOptedIn(ctx context.Context, c client.Client, name string) error {
	if name != "" {
		namespace := objects.NewNamespace()
		if err := c.Get(ctx, client.ObjectKey{Name: name}, namespace); err != nil {
			return fmt.Errorf("reading namespace %s: %w", name, err)
		}
		if objects.OptedIn(namespace) {
			r.OptedIn = append(r.OptedIn, name)
		}
		return nil
	}
	list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "NamespaceList"}}
	if err := c.List(ctx, list, client.MatchingLabels{objects.OptInLabel: objects.OptInValue}); err != nil {
		return fmt.Errorf("listing namespaces: %w", err)
	}
	for _, namespace := range list.Items {
		r.OptedIn = append(r.OptedIn, namespace.Name)
	}
	return nil
}

// planner returns the hook that holds an object, and the write that releases it, or nil if it has nothing of ours.
type planner func(*unstructured.Unstructured) (machine.Hook, func(context.Context, client.Client) error, error)

// releaseAll goes on after an error, so that one stuck object does not keep the others held.
func (r *report) releaseAll(ctx context.Context, c client.Client, kind schema.GroupVersionKind, namespace string, plan planner) error {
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
		hold, write, err := plan(object)
		if err == nil && write == nil {
			continue
		}
		entry := released{Kind: kind.Kind, Namespace: object.GetNamespace(), Name: object.GetName(), Hold: hold}
		if err == nil && !r.DryRun {
			err = releaseOne(ctx, c, kind, client.ObjectKeyFromObject(object), plan)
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

func releaseOne(ctx context.Context, c client.Client, kind schema.GroupVersionKind, key client.ObjectKey, plan planner) error {
	return client.IgnoreNotFound(retry.RetryOnConflict(conflictBackoff, func() error {
		object, err := objects.Get(ctx, c, kind, key)
		if err != nil || object == nil {
			return err
		}
		_, write, err := plan(object)
		if err != nil || write == nil {
			return err
		}
		return write(ctx, c)
	}))
}

func releaseControlPlane(plane *unstructured.Unstructured) (machine.Hook, func(context.Context, client.Client) error, error) {
	view, damage := objects.ReadControlPlane(plane)
	_, labelled := plane.GetLabels()[objects.UpgradeLabel]
	if damage == nil && !labelled && view.State == (machine.UpgradeState{}) && view.Pause != machine.PausedByUs {
		return "", nil, nil
	}
	return view.State.Held.Hook, func(ctx context.Context, c client.Client) error {
		return objects.StoreControlPlane(ctx, c, plane, machine.ReleaseControlPlane(view))
	}, nil
}

func releaseCluster(object *unstructured.Unstructured) (machine.Hook, func(context.Context, client.Client) error, error) {
	cluster := &clusterv1.Cluster{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, cluster); err != nil {
		return "", nil, err
	}
	view, damage := objects.ReadCluster(cluster)
	wanted := machine.ReleaseCluster(view)
	if view.Deleting && !view.State.CreateHeld && (view.Finalizer || view.State.DeletePassed) {
		wanted.State.DeletePassed = true // or a running manager would go on guarding its parts
	}
	if damage == nil && wanted == view && objects.Condition(cluster) == nil {
		return "", nil, nil
	}
	var hold machine.Hook
	if view.State.CreateHeld {
		hold = machine.BeforeClusterCreate
	} else if view.Finalizer && machine.IsHeld(view) {
		hold = machine.BeforeClusterDelete
	}
	return hold, func(ctx context.Context, c client.Client) error {
		if err := objects.StoreCluster(ctx, c, cluster, wanted); err != nil {
			return err
		}
		return objects.StoreCondition(ctx, c, cluster, nil)
	}, nil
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
