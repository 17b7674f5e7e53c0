package hookrequest

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render"
)

// Subject is what a request is about. The zero value is the fake Cluster.
type Subject struct {
	// Cluster is the user's Cluster, or nil.
	Cluster *clusterv1.Cluster
	// Files may have the Cluster's ClusterClass and templates.
	Files render.Files
	// From is the version that an upgrade starts from. The default is the minor version before the Cluster's.
	From string

	machines []inputfile.Object
	topology *render.Inputs
}

// SubjectFlags holds --cluster, --class and --from.
type SubjectFlags struct {
	cluster, from string
	classes       []string
}

// AddSubjectFlags adds --cluster and --class to cmd.
func AddSubjectFlags(cmd *cobra.Command) *SubjectFlags {
	f := &SubjectFlags{}
	cmd.Flags().StringVar(&f.cluster, "cluster", "", "YAML or JSON `file` that holds your Cluster, and perhaps its ClusterClass and templates; - for standard input")
	cmd.Flags().StringArrayVar(&f.classes, "class", nil, "YAML or JSON `file` with the Cluster's ClusterClass or its templates; repeatable")
	return f
}

// AddFromFlag adds --from to cmd.
func (f *SubjectFlags) AddFromFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.from, "from", "", "Kubernetes `version` that an upgrade or an in-place update starts from (default: the minor version before the Cluster's)")
}

// Read reads the files. An object in a file of --class hides one of the same name in the Cluster's file.
func (f *SubjectFlags) Read(cmd *cobra.Command) (s *Subject, err error) {
	s = &Subject{From: f.from}
	if !cmd.Flags().Changed("cluster") {
		if len(f.classes) > 0 {
			return s, cli.Usagef("--class needs --cluster")
		}
		return s, nil
	}
	var budget inputfile.Budget
	objects, err := budget.Objects(f.cluster, cmd.InOrStdin())
	if err != nil {
		return s, err
	}
	if s.Cluster, err = inputfile.ClusterAmong(f.cluster, objects); err != nil {
		return s, err
	}
	for _, object := range objects {
		if object.Kind == "Machine" && strings.HasPrefix(object.APIVersion, clusterv1.GroupVersion.Group+"/") {
			s.machines = append(s.machines, object)
		}
	}
	classes, err := ReadFiles(cmd, &budget, f.classes)
	s.Files = render.Files{objects, classes}
	return s, err
}

// ReadFiles returns the objects of all the files.
func ReadFiles(cmd *cobra.Command, budget *inputfile.Budget, paths []string) ([]inputfile.Object, error) {
	var all []inputfile.Object
	for _, path := range paths {
		objects, err := budget.Objects(path, cmd.InOrStdin())
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, nil
}

// HasClass reports whether the user has given a ClusterClass, or has meant to.
func (s *Subject) HasClass() bool {
	return s.Files.HasClass() || len(s.Files) > 1 && len(s.Files[1]) > 0
}

// Topology returns the Cluster with its ClusterClass, or with a stand-in if the user has given none.
func (s *Subject) Topology(ctx context.Context) (topology *render.Inputs, err error) {
	if !s.HasClass() {
		return standInClass(cmp.Or(s.Cluster, SampleCluster())), nil
	}
	if s.topology == nil {
		s.topology, err = s.Files.Load(ctx, s.Cluster)
	}
	return s.topology, err
}

// Validate returns the mistakes that would keep a hook's request from being built, as far as they can be found without an extension.
func (s *Subject) Validate(ctx context.Context, hook runtimecatalog.Definition) (err error) {
	if s.From != "" && !HasFrom(hook.Hook) {
		return cli.Usagef("the request of %s has no version to start from: leave out --from", hook.Hook)
	}
	if IsAboutTemplates(hook.Hook) {
		_, err = s.Topology(ctx)
	} else {
		_, err = s.Sample(hook)
	}
	return err
}
