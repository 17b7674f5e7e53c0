package policy

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile"
	"github.com/capi-runtime/runtime-sdk/internal/policy/decision"
	"github.com/capi-runtime/runtime-sdk/internal/policy/hookcall"
)

type testOptions struct {
	output                   *cli.Output
	policy, cluster, machine string
	objects, workloadObjects []string
	at, from, to, cause      string
	assume                   []string
}

func newTest() *cobra.Command {
	o := &testOptions{}
	cmd := &cobra.Command{
		Use:   "test HOOK --policy FILE --cluster FILE",
		Short: "Evaluate HookPolicies for a Cluster, with no management cluster",
		Long: `Evaluates the HookPolicies of a file with the same code as the extension, and shows each step.
Checks read the Cluster and the objects that you pass. Approvals, limits, Jobs and the "for" of a check are pending, unless you assume them.
Files can be YAML or JSON, with several documents or lists. One of them can be - for standard input.

Exit status: 0 passed, 2 bad policy, usage or input, 3 blocked.`,
		Example: `  runtime-sdk policy test BeforeClusterCreate --policy quota.yaml --cluster cluster.yaml --objects clusters.yaml
  runtime-sdk policy test BeforeClusterUpgrade --policy weekend.yaml --cluster cluster.yaml \
    --from v1.33.4 --to v1.34.1 --at 2027-01-09T03:00:00+01:00 --assume sign-off`,
		Args:      hookrequest.Arg,
		ValidArgs: hookcall.Names(),
		RunE:      o.run,
	}
	o.output = cli.AddOutputFlag(cmd, "table", "json")
	fs := cmd.Flags()
	fs.StringVar(&o.policy, "policy", "", "The `file` that holds one or more HookPolicies")
	fs.StringVar(&o.cluster, "cluster", "", "The `file` that holds the Cluster, with its status if a check needs that")
	fs.StringVar(&o.machine, "machine", "", "The `file` that holds the Machine, for Machine hooks")
	fs.StringArrayVar(&o.objects, "objects", nil, "A `file` with objects of the management cluster, such as the Cluster's Namespace; can be repeated")
	fs.StringArrayVar(&o.workloadObjects, "workload-objects", nil, "A `file` with objects of the workload cluster; can be repeated")
	fs.StringVar(&o.at, "at", "", "The `time` of the call, such as 2027-01-09T03:00:00+01:00 (default: now)")
	fs.StringVar(&o.from, "from", "", "The `version` that an upgrade starts from")
	fs.StringVar(&o.to, "to", "", "The `version` that an upgrade goes to, or has reached")
	fs.StringVar(&o.cause, "cause", "Other", "Why the Machine is deleted: "+strings.Join(causes, ", "))
	fs.StringSliceVar(&o.assume, "assume", nil, "Take the approval, slot, Job or \"for\" of this `step` as done; can be repeated")
	_ = cmd.MarkFlagRequired("policy")
	_ = cmd.MarkFlagRequired("cluster")
	return cmd
}

func (o *testOptions) run(cmd *cobra.Command, args []string) error {
	definition, err := hookrequest.Find(args[0])
	if err != nil {
		return err
	}
	hook, ok := hookcall.Find(definition.Hook)
	if !ok {
		return cli.Usagef("a policy cannot have the hook %s: use one of %s", definition.Hook, strings.Join(hookcall.Names(), ", "))
	}
	now, err := o.time()
	if err != nil {
		return err
	}
	if err := o.checkStdin(); err != nil {
		return err
	}
	policies, err := readPolicies(o.policy, cmd.InOrStdin())
	if err != nil {
		return err
	}
	if err := o.checkAssumptions(policies); err != nil {
		return err
	}
	world, err := o.readWorld(cmd.InOrStdin())
	if err != nil {
		return err
	}
	call, err := o.newCall(hook, world)
	if err != nil {
		return err
	}

	report := &testReport{Hook: hook.Name, Time: now}
	selected := slices.DeleteFunc(slices.Clone(policies), func(p *decision.Policy) bool { return world.whyNotSelected(p, hook.Name) != "" })
	results := decision.Decide(cmd.Context(), selected, decision.Input{Call: call, Cluster: world.cluster.Object, Read: world.read, Now: now, Assume: o.assume})
	report.fill(policies, results, world)
	if o.output.IsJSON() {
		err = cli.PrintJSON(cmd.OutOrStdout(), report)
	} else {
		err = report.print(cmd.OutOrStdout(), call.Operation)
	}
	if err == nil && results.Blocks() {
		return cli.Exit(cli.ExitBlocked)
	}
	return err
}

func (o *testOptions) time() (time.Time, error) {
	if o.at == "" {
		return time.Now().Truncate(time.Second), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if at, err := time.Parse(layout, o.at); err == nil {
			return at, nil
		}
	}
	return time.Time{}, cli.Usagef("--at %.80q needs a date, a time and an offset, such as 2027-01-09T03:00:00+01:00 or 2027-01-09T02:00Z", o.at)
}

func (o *testOptions) checkStdin() error {
	paths := slices.Concat([]string{o.policy, o.cluster, o.machine}, o.objects, o.workloadObjects)
	if len(slices.DeleteFunc(paths, func(path string) bool { return path != inputfile.Stdin })) > 1 {
		return cli.Usagef("only one flag can read standard input: give the others a file")
	}
	return nil
}

func (o *testOptions) checkAssumptions(policies []*decision.Policy) error {
	var assumable []string
	for _, policy := range policies {
		for _, step := range policy.Steps {
			if step.CanBeAssumed() {
				assumable = append(assumable, step.Name)
			}
		}
	}
	for _, name := range o.assume {
		if !slices.Contains(assumable, name) {
			return cli.Usagef("--assume %.80q: only an approval, a limit, a job or a check with `for` can be assumed; the file has %q", name, assumable)
		}
	}
	return nil
}
