// Package explain is the command that says which handlers would be called for a Cluster, and why the others would not.
package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/kube/extensionconfig"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

const (
	// controlPlaneWebhook is in config/webhook.
	controlPlaneWebhook = "control-plane." + objects.Group
	maxLineBytes        = 1 << 10
)

type report struct {
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	Hooks     []route  `json:"hooks"`
	Notes     []string `json:"notes"`
}

// New returns the command.
func New() *cobra.Command {
	var namespace string
	cmd := &cobra.Command{
		Use:   "explain CLUSTER",
		Short: "Say which handlers would be called for a Cluster, and why the other extensions would not",
		Long: `For each hook of a Cluster and of its Machines, say which manager would call which handlers,
and why each other extension is left out. It reads the management cluster, and calls no extension.`,
		Example:           "  runtime-sdk explain prod -n team-a",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	kubeconfig, output := cli.AddKubeconfigFlags(cmd), cli.AddOutputFlag(cmd, "table", "json")
	cmd.Flags().StringVarP(&namespace, "namespace", "n", "", "Namespace of the Cluster (default: that of the kubeconfig's context)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config, namespace, err := kubeconfig.LoadWithNamespace(namespace)
		if err != nil {
			return err
		}
		f, caveats, err := read(cmd.Context(), config, client.ObjectKey{Namespace: namespace, Name: args[0]})
		if err != nil {
			return err
		}
		r := report{Namespace: namespace, Name: args[0], Hooks: f.routes(), Notes: append(caveats, f.notes()...)}
		if output.IsJSON() {
			return cli.PrintJSON(cmd.OutOrStdout(), r)
		}
		return r.print(cmd.OutOrStdout())
	}
	return cmd
}

// read also returns what it had to assume.
func read(ctx context.Context, config *rest.Config, key client.ObjectKey) (f facts, caveats []string, err error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clusterv1.AddToScheme(scheme), runtimev1.AddToScheme(scheme), admissionv1.AddToScheme(scheme)); err != nil {
		return f, nil, err
	}
	c, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return f, nil, err
	}
	f.cluster = &clusterv1.Cluster{}
	if err := c.Get(ctx, key, f.cluster); meta.IsNoMatchError(err) {
		return f, nil, fmt.Errorf("this cluster does not serve Clusters at %s: is it the management cluster?", clusterv1.GroupVersion)
	} else if apierrors.IsNotFound(err) {
		return f, nil, cli.Usagef("there is no Cluster %q in namespace %s", key.Name, key.Namespace)
	} else if err != nil {
		return f, nil, fmt.Errorf("reading the Cluster: %w", err)
	}

	namespace, configs := objects.NewNamespace(), &runtimev1.ExtensionConfigList{}
	crd := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}}
	if err := errors.Join(c.Get(ctx, client.ObjectKey{Name: key.Namespace}, namespace), c.Get(ctx, client.ObjectKey{Name: extensionconfig.CRDName}, crd), c.List(ctx, configs)); err != nil {
		return f, nil, fmt.Errorf("reading the namespace, the ExtensionConfigs and their CRD: %w", err)
	}
	f.namespace, f.configs, f.ownership = namespace, configs.Items, extensionconfig.OwnershipOf(crd)

	webhooks := &admissionv1.MutatingWebhookConfigurationList{}
	if err := c.List(ctx, webhooks); err != nil {
		f.installed = true
		return f, []string{fmt.Sprintf("This assumes that this SDK's manager is installed without --extra-api-groups, which could not be checked: %v.", err)}, nil
	}
	for _, configuration := range webhooks.Items {
		if i := slices.IndexFunc(configuration.Webhooks, func(w admissionv1.MutatingWebhook) bool { return w.Name == controlPlaneWebhook }); i >= 0 {
			f.installed = true
			for _, rule := range configuration.Webhooks[i].Rules {
				f.groups = append(f.groups, rule.APIGroups...)
			}
		}
	}
	return f, []string{}, nil
}

func (r report) print(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "HOOK\tMANAGER\tHANDLERS")
	var causes []leftOut
	hooksOf := map[leftOut][]string{}
	for _, route := range r.Hooks {
		var names []string
		for _, h := range route.Handlers {
			names = append(names, h.String())
		}
		for _, cause := range route.LeftOut {
			if cause.Reason == unknown {
				names = append(names, "perhaps some of "+cause.Extension)
			} else if cause.Blocks {
				names = append(names, "waits for the discovery of "+cause.Extension)
			}
			if hooksOf[cause] = append(hooksOf[cause], string(route.Hook)); len(hooksOf[cause]) == 1 {
				causes = append(causes, cause)
			}
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", route.Hook, cmp.Or(route.Manager, "-"), cmp.Or(strings.Join(names, ", "), "-"))
	}

	// The first table shows for which hooks an extension has handlers, unless it has none at all.
	causes = slices.DeleteFunc(causes, func(cause leftOut) bool { return cause.Reason == noHandler && r.lists(cause.Extension) })
	slices.SortStableFunc(causes, func(a, b leftOut) int { return strings.Compare(a.Extension, b.Extension) })
	if len(causes) > 0 {
		fmt.Fprintln(table, "\nLEFT OUT\tOF\tBECAUSE")
	}
	for _, cause := range causes {
		fmt.Fprintf(table, "%s\t%s\t%s\n", cause.Extension, summarize(hooksOf[cause]), safetext.Clean(cause.Message, maxLineBytes))
	}
	for i, note := range r.Notes {
		if i == 0 {
			fmt.Fprintln(table)
		}
		fmt.Fprintln(table, safetext.Clean(note, maxLineBytes))
	}
	return table.Flush()
}

func (r report) lists(extension string) bool {
	return slices.ContainsFunc(r.Hooks, func(route route) bool {
		return slices.ContainsFunc(route.Handlers, func(h handler) bool { return strings.HasSuffix(h.Name, "."+extension) })
	})
}

func (h handler) String() string {
	var details []string
	if h.Audit {
		details = append(details, "audit only")
	}
	if h.FailurePolicy == hooks.FailurePolicyIgnore {
		details = append(details, "Ignore")
	}
	if h.MachineSelector != "" {
		details = append(details, "Machines with "+h.MachineSelector)
	}
	if len(details) == 0 {
		return h.Name
	}
	return fmt.Sprintf("%s (%s)", h.Name, strings.Join(details, "; "))
}

// summarize names a list of hooks, which is in the order of plan.Hooks, in few words.
func summarize(names []string) string {
	text := strings.Join(names, ", ")
	for _, group := range []struct {
		hooks []plan.Hook
		name  string
	}{
		{plan.Hooks, "all hooks"}, {plan.ClusterHooks, "Cluster hooks"}, {plan.MachineHooks, "Machine hooks"},
		{plan.ClusterHooks[:slices.Index(plan.ClusterHooks, plan.AfterClusterDelete)], "upstream's hooks"},
	} {
		text = strings.Replace(text, strings.ReplaceAll(plan.SetOf(group.hooks...).String(), ",", ", "), group.name, 1)
	}
	return text
}
