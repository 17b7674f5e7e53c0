// Package newproject is the command that writes an extension project.
package newproject

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/hookrequest"
)

// maxNameLength leaves room in a namespace's name for "-system".
const maxNameLength = 56

var modulePath = regexp.MustCompile(`^[A-Za-z0-9][\w~-]*(\.[\w~-]+)*(/[\w~-]+(\.[\w~-]+)*)*$`)

type options struct {
	dir, module, sdkPath string
	hooks                []string
}

// New returns the command.
func New() *cobra.Command {
	o := &options{}
	cmd := &cobra.Command{
		Use:   "new NAME",
		Short: "Write an extension project that is ready to test and deploy",
		Long: `Write a Go project with a typed handler and a test for each hook, a Makefile, a Dockerfile,
kustomize manifests and a tilt-addon.yaml. Its Makefile can release it as a clusterctl provider.
If any of its files exists, nothing is written.`,
		Example: `  runtime-sdk new quota --module example.com/quota --hooks BeforeClusterCreate
  runtime-sdk new proxy --hooks DiscoverVariables,GeneratePatches --sdk-path ~/src/runtime-sdk`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return cli.Usagef("name the extension, as in: runtime-sdk new quota --hooks BeforeClusterCreate,BeforeClusterDelete")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              o.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&o.dir, "dir", "", "Write the project to this `directory` (default: NAME)")
	flags.StringVar(&o.module, "module", "", "The `path` of the Go module (default: example.com/NAME)")
	flags.StringSliceVar(&o.hooks, "hooks", []string{"BeforeClusterCreate"}, "The `hooks` to handle, separated by commas")
	flags.StringVar(&o.sdkPath, "sdk-path", "", "Build against the checkout of the SDK in this `directory`, instead of a release")
	_ = cmd.MarkFlagDirname("dir")
	_ = cmd.MarkFlagDirname("sdk-path")
	_ = cmd.RegisterFlagCompletionFunc("hooks", completeHooks)
	return cmd
}

func completeHooks(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	last := strings.LastIndex(typed, ",") + 1
	names, directive := hookrequest.CompleteArg(cmd, nil, typed[last:])
	for i := range names {
		names[i] = typed[:last] + names[i]
	}
	return names, directive | cobra.ShellCompDirectiveNoSpace
}

func (o *options) run(cmd *cobra.Command, args []string) error {
	p, err := o.describe(args[0])
	if err != nil {
		return err
	}
	files, err := p.render()
	if err != nil {
		return err
	}
	dir := cmp.Or(o.dir, p.Name)
	if err := write(dir, files); err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "Wrote %d files to %s. In that directory, run:\n  make test\n  make run\n  make check   # in a second terminal\n", len(files), dir)
	if p.SDK.Version == "" {
		fmt.Fprintln(out, "This runtime-sdk is not a release, so the project will use the latest release of the SDK. To build against a checkout, pass --sdk-path.")
	}
	return nil
}

func (o *options) describe(name string) (*project, error) {
	p := &project{Name: name, Module: cmp.Or(o.module, "example.com/"+name), Image: "example.com/" + name}
	if len(validation.IsDNS1035Label(name)) > 0 || len(name) > maxNameLength {
		return nil, cli.Usagef("the name %q must start with a letter, and have at most %d lower-case letters, digits and dashes", name, maxNameLength)
	}
	if asJSON, _ := yaml.YAMLToJSON([]byte(name)); string(asJSON) != `"`+name+`"` {
		return nil, cli.Usagef("YAML reads the name %q as %s: choose another", name, asJSON)
	}
	if !modulePath.MatchString(p.Module) || p.Module == sdkModule {
		return nil, cli.Usagef("--module %q is not the path of a new module, such as example.com/%s", p.Module, name)
	}
	for _, hookName := range o.hooks {
		definition, err := hookrequest.Find(hookName)
		if err != nil {
			return nil, err
		}
		if h := newHook(definition); !slices.Contains(p.Hooks, h) {
			p.Hooks = append(p.Hooks, h)
		}
	}
	if len(p.Hooks) == 0 {
		return nil, cli.Usagef("--hooks is empty: name at least one, such as BeforeClusterCreate")
	}
	var err error
	p.SDK, err = findSDK(o.sdkPath)
	return p, err
}
