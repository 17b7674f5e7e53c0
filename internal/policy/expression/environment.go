package expression

import (
	"reflect"
	"sync"

	"github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/util/version"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// libraryVersion fixes the functions that a policy can use, so that they do not depend on the build.
var libraryVersion = version.MajorMinor(1, 34)

// Scope says which variables an expression sees. It always sees request and cluster.
type Scope struct {
	// Request is the struct type of the hook's request.
	Request reflect.Type
	// Objects adds the variable objects.
	Objects bool
}

// environments has at most two entries for each hook.
var environments = struct {
	sync.Mutex
	byScope map[Scope]*cel.Env
}{byScope: map[Scope]*cel.Env{}}

func (s Scope) environment() (*cel.Env, error) {
	environments.Lock()
	defer environments.Unlock()
	if env, ok := environments.byScope[s]; ok {
		return env, nil
	}
	request, cluster := declare(s.Request), declare(reflect.TypeFor[clusterv1.Cluster]())
	options := []cel.EnvOption{cel.Variable("request", request.CelType()), cel.Variable("cluster", cluster.CelType()), isTrueFunction}
	if s.Objects {
		options = append(options, cel.Variable("objects", cel.ListType(cel.DynType)))
	}
	set, err := environment.MustBaseEnvSet(libraryVersion).Extend(environment.VersionedOptions{
		IntroducedVersion: version.MajorMinor(1, 0), EnvOptions: options, DeclTypes: []*apiservercel.DeclType{request, cluster},
	})
	if err != nil {
		return nil, err
	}
	environments.byScope[s] = set.NewExpressionsEnv()
	return environments.byScope[s], nil
}
