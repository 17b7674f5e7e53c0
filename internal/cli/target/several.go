package target

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render"
)

// Several holds any number of TARGETs, for the extensions that a ClusterClass names.
type Several struct {
	*Connection
	urls, files, extensions []string
	stored
}

// AddSeveralFlags adds the flags of TARGET to cmd, each repeatable.
func AddSeveralFlags(cmd *cobra.Command) *Several {
	s, flags := &Several{Connection: AddConnectionFlags(cmd), stored: stored{cli.AddKubeconfigFlags(cmd)}}, cmd.Flags()
	flags.StringArrayVar(&s.urls, "url", nil, "Address of an extension, as `NAME=URL` with the name of its ExtensionConfig, or as URL if only one is missing; repeatable")
	flags.StringArrayVarP(&s.files, "filename", "f", nil, "YAML or JSON `file` that holds ExtensionConfigs; repeatable")
	flags.StringArrayVar(&s.extensions, "extension", nil, "`Name` of an ExtensionConfig in the current cluster; repeatable")
	_ = cmd.RegisterFlagCompletionFunc("url", cobra.NoFileCompletions)
	_ = cmd.RegisterFlagCompletionFunc("extension", s.completeExtension)
	return s
}

// Open discovers the extensions with the needed names, and returns a function that calls them. It contacts no other one.
func (s *Several) Open(cmd *cobra.Command, needed []string) (render.Caller, error) {
	targets, unnamed := map[string]*Target{}, []*Target{}
	all, err := s.openAll(cmd, needed)
	if err != nil {
		return nil, err
	}
	for _, t := range all {
		switch name := t.Config.Name; {
		case t.unnamed:
			unnamed = append(unnamed, t)
		case targets[name] != nil:
			return nil, cli.Usagef("the extension %.64q is given twice", name)
		default:
			targets[name] = t
		}
	}
	missing := slices.DeleteFunc(slices.Clone(needed), func(name string) bool { return targets[name] != nil })
	switch {
	case len(missing) == 1 && len(unnamed) == 1:
		targets[missing[0]] = unnamed[0]
	case len(missing) > 0:
		return nil, cli.Usagef("the ClusterClass's patches need the extensions %.500q: pass each with --url NAME=URL, -f FILE or --extension NAME", missing)
	case len(unnamed) > 0:
		return nil, cli.Usagef("the ClusterClass's patches do not need %s: they name %s", unnamed[0].Endpoint(), describeNames(needed))
	}
	for _, name := range slices.Sorted(maps.Keys(targets)) {
		if !slices.Contains(needed, name) {
			return nil, cli.Usagef("the ClusterClass's patches do not need the extension %.64q: they name %s", name, describeNames(needed))
		}
	}
	for _, name := range needed {
		if err := targets[name].Discover(cmd.Context()); err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context, hook, handler string, request hooks.Request) (hooks.Response, error) {
		_, name := render.SplitHandler(handler)
		return targets[name].callNamed(ctx, hook, handler, request)
	}, nil
}

func describeNames(names []string) string {
	if len(names) == 0 {
		return "no extension"
	}
	return fmt.Sprintf("only %.500q", names)
}

// openAll leaves out the ExtensionConfigs in files that are not needed, because a file may have all of a cluster's.
func (s *Several) openAll(cmd *cobra.Command, needed []string) ([]*Target, error) {
	var configs []*runtimev1.ExtensionConfig
	for _, file := range s.files {
		objects, err := inputfile.Objects(file, cmd.InOrStdin())
		if err != nil {
			return nil, err
		}
		found := slices.DeleteFunc(slices.Clone(objects), func(o inputfile.Object) bool { return o.Kind != "ExtensionConfig" })
		if len(found) == 0 {
			return nil, inputfile.Errorf(file, "it holds no ExtensionConfig, only: %s", inputfile.List(objects))
		}
		for _, object := range slices.DeleteFunc(found, func(o inputfile.Object) bool { return !slices.Contains(needed, o.Name) }) {
			config, err := object.ExtensionConfig()
			if err != nil {
				return nil, err
			}
			configs = append(configs, config)
		}
	}
	for _, name := range s.extensions {
		config, err := s.get(cmd.Context(), name)
		if err != nil {
			return nil, err
		}
		configs = append(configs, config)
	}
	var targets []*Target
	for _, config := range configs {
		t, err := s.open(config, cmd.InOrStdin())
		if err != nil {
			return nil, err
		}
		targets = append(targets, t)
	}
	for _, url := range s.urls {
		t, err := s.OpenURL(url, cmd.InOrStdin())
		if err != nil {
			return nil, err
		}
		targets = append(targets, t)
	}
	return targets, nil
}
