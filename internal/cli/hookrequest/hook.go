// Package hookrequest finds a hook by name for the commands, and builds requests for it from files or a built-in sample.
package hookrequest

import (
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookcatalog"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

// Catalog returns the built-in hooks.
var Catalog = sync.OnceValue(hookcatalog.New)

// Names returns the hooks that have handlers, in order.
func Names() []string {
	var names []string
	for _, d := range Catalog().Definitions() {
		if !d.IsDiscovery() {
			names = append(names, d.Hook)
		}
	}
	return slices.Compact(names)
}

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

func fold(name string) string { return strings.ToLower(separators.Replace(name)) }

// SameName reports whether two names mean the same hook. Case and dashes are ignored.
func SameName(a, b string) bool { return fold(a) == fold(b) }

// Find returns the newest version of a hook. Case and dashes in the name are ignored.
func Find(name string) (runtimecatalog.Definition, error) {
	var versions []runtimecatalog.Definition
	for _, group := range hookcatalog.Groups {
		versions = append(versions, Catalog().Versions(group, fold(name))...)
	}
	switch {
	case len(versions) == 0:
		if nearest := Nearest(name); nearest != "" {
			return runtimecatalog.Definition{}, cli.Usagef("there is no hook %.80q: did you mean %s?", name, nearest)
		}
		return runtimecatalog.Definition{}, cli.Usagef("there is no hook %.80q: use one of %s", name, strings.Join(Names(), ", "))
	case versions[0].IsDiscovery():
		return runtimecatalog.Definition{}, cli.Usagef("Discovery has no handlers: the server answers it, and runtime-sdk discover calls it")
	}
	return versions[0], nil
}

// Nearest returns the hook that name is probably a misspelling of, or "" if there is none.
func Nearest(name string) string {
	name = fold(name[:min(len(name), 100)])
	nearest, least := "", len(name)/3+1
	for _, known := range Names() {
		if distance := levenshtein.ComputeDistance(name, fold(known)); distance < least {
			nearest, least = known, distance
		}
	}
	return nearest
}

// Arg accepts a command line whose one argument is a hook.
func Arg(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return cli.Usagef("name one hook, such as BeforeClusterCreate; got %d arguments", len(args))
	}
	_, err := Find(args[0])
	return err
}

// CompleteArg completes that argument.
func CompleteArg(_ *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	names := slices.DeleteFunc(Names(), func(name string) bool { return len(args) > 0 || !strings.HasPrefix(fold(name), fold(typed)) })
	return names, cobra.ShellCompDirectiveNoFileComp
}

func upstreamVersion(hook runtimecatalog.Definition) runtimecatalog.Definition {
	hook.Version = protocol.UpstreamVersion
	d, _ := Catalog().Find(hook.GroupVersionHook) // every built-in hook has it
	return d
}

// Convert returns a request at another version of its hook, with that version's kind and apiVersion.
func Convert(request hooks.Request, to runtimecatalog.Definition) (hooks.Request, error) {
	converted := to.NewRequest().(hooks.Request)
	if err := Catalog().Convert(request, converted); err != nil {
		return nil, err
	}
	converted.GetObjectKind().SetGroupVersionKind(to.GroupVersion().WithKind(to.Hook + "Request"))
	return converted, nil
}
