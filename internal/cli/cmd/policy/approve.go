package policy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/policy"
	"github.com/capi-runtime/runtime-sdk/internal/policy/decision"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

// action is what approve or retry does to the one run that waits for it.
type action struct {
	annotation string
	// need and done are used in messages.
	need, done string
	appliesTo  func(*policyv1.StepStatus) bool

	namespace, policy, run string
}

// receipt is the JSON output of both commands.
type receipt struct {
	Run    string `json:"run"`
	Policy string `json:"policy"`
	Step   string `json:"step"`
	policyv1.Operation
}

func newApprove() *cobra.Command {
	a := &action{annotation: policyv1.ApproveAnnotation, need: "an approval", done: "Approved", appliesTo: func(step *policyv1.StepStatus) bool {
		return step.Type == decision.TypeApproval
	}}
	return a.command("approve", "Approve the run that a Cluster is waiting for",
		"The approval is recorded with your user name, and counts only for this Cluster, hook and pair of versions.")
}

func newRetry() *cobra.Command {
	a := &action{annotation: policyv1.RetryAnnotation, need: "a retry", done: "Allowed another attempt of", appliesTo: func(step *policyv1.StepStatus) bool {
		return step.State == policyv1.StepFailed
	}}
	return a.command("retry", "Run a Cluster's failed Job again", "The new Job starts when the hook is next called and the steps before it are met.")
}

func (a *action) command(verb, short, details string) *cobra.Command {
	cmd := &cobra.Command{
		Use:   verb + " CLUSTER -n NAMESPACE",
		Short: short,
		Long: fmt.Sprintf("%s\nYou need the verb %s on the HookPolicy, and list and patch on HookRuns.\n\nWith kubectl alone: kubectl annotate hookrun NAME %s=STEP",
			details, verb, a.annotation),
		Example: fmt.Sprintf("  runtime-sdk policy %[1]s prod -n team-a\n  runtime-sdk policy %[1]s prod -n team-a --policy production-upgrades", verb),
		Args:    cobra.ExactArgs(1),
	}
	kubeconfig, output := cli.AddKubeconfigFlags(cmd), cli.AddOutputFlag(cmd, "text", "json")
	cmd.Flags().StringVarP(&a.namespace, "namespace", "n", "", "Namespace of the Cluster (default: that of the context)")
	cmd.Flags().StringVar(&a.policy, "policy", "", "Consider only the runs of the HookPolicy with this `name`")
	cmd.Flags().StringVar(&a.run, "run", "", "Consider only the HookRun with this `name`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config, namespace, err := kubeconfig.LoadWithNamespace(a.namespace)
		if err != nil {
			return err
		}
		a.namespace = namespace
		c, err := client.New(config, client.Options{Scheme: policy.Scheme()})
		if err != nil {
			return err
		}
		run, err := a.find(cmd.Context(), c, args[0])
		if err != nil {
			return err
		}
		step := run.Status.Step
		if err := a.annotate(cmd.Context(), c, run); err != nil {
			return err
		}
		if output.IsJSON() {
			return cli.PrintJSON(cmd.OutOrStdout(), receipt{Run: run.Name, Policy: run.Spec.Policy, Step: step, Operation: run.Spec.Operation})
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s step %s of policy %s for %s\n", a.done, step, run.Spec.Policy, describeOperation(run.Spec.Operation))
		return err
	}
	return cmd
}

func (a *action) find(ctx context.Context, c client.Client, cluster string) (*policyv1.HookRun, error) {
	list := &policyv1.HookRunList{}
	if err := c.List(ctx, list, client.MatchingFields{"spec.cluster.namespace": a.namespace, "spec.cluster.name": cluster}); meta.IsNoMatchError(err) {
		return nil, errors.New("this cluster has no HookRuns: install config/policy")
	} else if err != nil {
		return nil, err
	}
	blocking := slices.DeleteFunc(list.Items, func(run policyv1.HookRun) bool { return !decision.IsBlocking(&run) })
	matches := slices.DeleteFunc(slices.Clone(blocking), func(run policyv1.HookRun) bool {
		step := decision.CurrentStep(&run)
		return step == nil || !a.appliesTo(step) || a.policy != "" && run.Spec.Policy != a.policy || a.run != "" && run.Name != a.run
	})
	switch {
	case len(matches) == 1:
		return &matches[0], nil
	case len(matches) > 1:
		return nil, cli.Usagef("%d runs are waiting for %s, so choose one with --policy or --run:%s", len(matches), a.need, listRuns(matches))
	case len(blocking) > 0:
		return nil, fmt.Errorf("no matching run is waiting for %s. These runs of the Cluster are waiting:%s", a.need, listRuns(blocking))
	}
	return nil, fmt.Errorf("no run of Cluster %s/%s is waiting", a.namespace, cluster)
}

func (a *action) annotate(ctx context.Context, c client.Client, run *policyv1.HookRun) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, a.annotation, run.Status.Step)
	if err := c.Patch(ctx, run, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return err
	}
	if _, left := run.Annotations[a.annotation]; left {
		return fmt.Errorf("nothing was recorded, because the webhook of config/policy is not installed: remove the annotation %s from HookRun %s", a.annotation, run.Name)
	}
	return nil
}

func listRuns(runs []policyv1.HookRun) string {
	var list strings.Builder
	for _, run := range runs {
		fmt.Fprintf(&list, "\n  %s: policy %s, step %s, for %s", run.Name, run.Spec.Policy, run.Status.Step, describeOperation(run.Spec.Operation))
	}
	return list.String()
}

func describeOperation(op policyv1.Operation) string {
	text := fmt.Sprintf("%s of Cluster %s/%s", op.Hook, op.Cluster.Namespace, op.Cluster.Name)
	switch {
	case op.Machine.Name != "":
		text += ", Machine " + op.Machine.Name
	case op.FromVersion != "":
		text += fmt.Sprintf(" (%s to %s)", op.FromVersion, op.ToVersion)
	case op.ToVersion != "":
		text += fmt.Sprintf(" (%s)", op.ToVersion)
	}
	return safetext.Clean(text, maxLineBytes)
}
