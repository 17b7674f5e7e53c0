package inline

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"reflect"
	"text/template"
	"text/template/parse"
	"time"

	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
)

// A Go template is a program. These limits are far above what a real ClusterClass needs.
const (
	// maxOutputBytes is about the largest object that etcd stores.
	maxOutputBytes = 2 << 20
	// maxComputedBytes limits the sum of the results of all functions in one execution.
	maxComputedBytes = 64 << 20
	// maxDuration is for all the templates of one patch. It is the default timeout of an extension.
	maxDuration = 10 * time.Second
	// maxDepth is how deep the result of a function may nest. It stops a map that contains itself.
	maxDepth = 1000

	elementBytes = 16
	checkpoint   = "checkLimits"
	printed      = "checkSize"
)

var (
	errTooMuch  = fmt.Errorf("the template computes more than %d MiB", maxComputedBytes>>20)
	errTooLarge = fmt.Errorf("the template's output is larger than %d MiB", maxOutputBytes>>20)
	errTooSlow  = fmt.Errorf("the templates run for more than %s", maxDuration)
)

// limits stops a template that runs too long or computes too much.
type limits struct {
	ctx      context.Context
	computed float64
}

// within returns the result of work, which gets a context that ends after maxDuration. One call of a function cannot be
// interrupted, and can take hours. So work is not waited for, and stops when that call returns.
func within[T any](ctx context.Context, work func(context.Context) (T, error)) (result T, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxDuration, errTooSlow)
	defer cancel()
	type outcome struct {
		result T
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		result, err := work(ctx)
		done <- outcome{result, err}
	}()
	select {
	case o := <-done:
		return o.result, o.err
	case <-ctx.Done():
		return result, context.Cause(ctx)
	}
}

// spend panics if a limit is exceeded. The template package returns a function's panic as an error.
func (l *limits) spend(size float64) {
	switch l.computed += size; {
	case l.computed > maxComputedBytes:
		panic(errTooMuch)
	case l.ctx.Err() != nil:
		panic(context.Cause(l.ctx))
	}
}

// guard returns the functions, and the built-in ones that make text, each wrapped in a check of the limits.
func (l *limits) guard(functions template.FuncMap) template.FuncMap {
	guarded := template.FuncMap{
		"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
		checkpoint: func() string { return "" }, printed: func(value jsondiff.Value) jsondiff.Value { return value },
	}
	maps.Copy(guarded, functions)
	for name, function := range guarded {
		original := reflect.ValueOf(function)
		call := original.Call
		if original.Type().IsVariadic() {
			call = original.CallSlice
		}
		guarded[name] = reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value {
			if l.computed+largestResult(name, args) > maxComputedBytes {
				panic(errTooMuch)
			}
			results := call(args)
			l.spend(sizeOf(results[0], 0))
			return results
		}).Interface()
	}
	return guarded
}

var checkpointNode = template.Must(template.New("").Funcs(template.FuncMap{checkpoint: fmt.Sprint}).Parse("{{" + checkpoint + "}}")).Root.Nodes[0]

// addCheckpoints makes every loop and every nested template check the limits, even if it calls no function.
// So does every value that is printed, because it can have grown through a map in it.
func addCheckpoints(parsed *template.Template) {
	for _, each := range parsed.Templates() {
		if each.Tree != nil {
			addCheckpointsBelow(each.Root)
		}
	}
}

func addCheckpointsBelow(list *parse.ListNode) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		var branch parse.BranchNode
		switch n := node.(type) {
		case *parse.ActionNode:
			if len(n.Pipe.Decl) == 0 {
				n.Pipe.Cmds = append(n.Pipe.Cmds, &parse.CommandNode{NodeType: parse.NodeCommand, Pos: n.Pos, Args: []parse.Node{parse.NewIdentifier(printed).SetPos(n.Pos)}})
			}
		case *parse.IfNode:
			branch = n.BranchNode
		case *parse.WithNode:
			branch = n.BranchNode
		case *parse.RangeNode:
			branch = n.BranchNode
		}
		addCheckpointsBelow(branch.List)
		addCheckpointsBelow(branch.ElseList)
	}
	list.Nodes = append([]parse.Node{checkpointNode}, list.Nodes...)
}

type limitedWriter struct{ buffer *bytes.Buffer }

func (w limitedWriter) Write(data []byte) (int, error) {
	if w.buffer.Len()+len(data) > maxOutputBytes {
		return 0, errTooLarge
	}
	return w.buffer.Write(data)
}
