// Package expression compiles and evaluates the CEL expressions of a policy, in the environment of Kubernetes.
package expression

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/checker"
	"github.com/google/cel-go/interpreter"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/library"
)

const (
	// timeLimit ends an evaluation that is slow although it is within the cost limit, which takes about 0.1 s to reach.
	timeLimit = 2 * time.Second
	// smallInput is the size that the estimate assumes for every list and string of the input.
	smallInput = 8
)

// Variables are the inputs of an expression, as unstructured objects.
type Variables struct {
	Request, Cluster map[string]any
	Objects          []map[string]any
}

// Program is a compiled expression. It is safe for concurrent use.
type Program[T bool | string] struct{ program cel.Program }

// Compile checks an expression's syntax, types and cost. Its error has the line and column.
func Compile[T bool | string](scope Scope, source string) (*Program[T], error) {
	env, err := scope.environment()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("line %d, column %d: %s", max(first.Location.Line(), 1), max(first.Location.Column(), 0)+1,
			strings.TrimSuffix(first.Message, " (in container '')"))
	}
	if got, want := ast.OutputType().String(), fmt.Sprintf("%T", *new(T)); got != want && ast.OutputType() != cel.DynType {
		return nil, fmt.Errorf("its result has the type %s, and must be a %s", got, want)
	}
	// The limit at run time is checked after each function returns, which is too late for one that builds a huge value.
	cost, err := env.EstimateCost(ast, &library.CostEstimator{SizeEstimator: smallInputs{}})
	if err != nil {
		return nil, err
	}
	if cost.Max > celconfig.PerCallLimit {
		return nil, errors.New("it would exceed the cost limit even for small objects")
	}
	program, err := env.Program(ast, cel.InterruptCheckFrequency(celconfig.CheckFrequency))
	return &Program[T]{program}, err
}

// Evaluate returns the expression's result. It fails at the cost limit of Kubernetes, or after two seconds.
func (p *Program[T]) Evaluate(ctx context.Context, variables Variables) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	var zero T
	value, _, err := p.program.ContextEval(ctx, map[string]any{"request": variables.Request, "cluster": variables.Cluster, "objects": variables.Objects})
	canceled, _ := errors.AsType[interpreter.EvalCancelledError](err)
	switch {
	case ctx.Err() != nil:
		return zero, errors.New("it took too long")
	case canceled.Cause == interpreter.CostLimitExceeded:
		return zero, errors.New("it exceeded the cost limit")
	case err != nil:
		return zero, err
	}
	result, ok := value.Value().(T)
	if !ok {
		return zero, fmt.Errorf("its result has the type %s, and must be a %T", value.Type().TypeName(), zero)
	}
	return result, nil
}

type smallInputs struct{}

func (smallInputs) EstimateSize(checker.AstNode) *checker.SizeEstimate {
	return &checker.SizeEstimate{Max: smallInput}
}

func (smallInputs) EstimateCallCost(string, string, *checker.AstNode, []checker.AstNode) *checker.CallEstimate {
	return nil
}
