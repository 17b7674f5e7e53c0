// Command trim-openapi rewrites a file of openapi-gen so that it contains no descriptions from other modules.
//
// With -imported it also keeps only the foreign types that our own refer to, directly or not.
package main

import (
	"bytes"
	"flag"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"
)

const ownPrefix = `"github.com/capi-runtime/runtime-sdk/`

var (
	description = regexp.MustCompile(`(?m)^\s*Description: .*\n`)
	// TypeMeta is inlined into our own types, comments and all.
	typeMetaDescription = regexp.MustCompile(`("(?:kind|apiVersion)": \{\s*SchemaProps: spec.SchemaProps\{\n)\s*Description: "(?:Kind|APIVersion) .*\n`)
)

func main() {
	imported := flag.Bool("imported", false, "keep only the foreign types that ours need")
	flag.Parse()
	for _, path := range flag.Args() {
		if err := trim(path, *imported); err != nil {
			log.Fatalf("trimming %s: %v", path, err)
		}
	}
}

func trim(path string, imported bool) error {
	source, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	source = typeMetaDescription.ReplaceAll(source, []byte("$1"))
	if imported {
		if source, err = keepImported(description.ReplaceAll(source, nil)); err != nil {
			return err
		}
	}
	if source, err = format.Source(source); err != nil {
		return err
	}
	return os.WriteFile(path, source, 0o600)
}

// definition is an entry in the map of GetOpenAPIDefinitions, and the function that it calls.
type definition struct{ entry, function ast.Node }

func keepImported(source []byte) ([]byte, error) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", source, 0)
	if err != nil {
		return nil, err
	}
	definitions := definitionsOf(file)
	needed := map[string]bool{}
	for name := range definitions {
		if strings.HasPrefix(name, ownPrefix) {
			reach(name, definitions, needed)
		}
	}

	// Nodes are blanked, not cut, so that the positions of the others stay right.
	blank := func(node ast.Node) {
		start, end := files.Position(node.Pos()).Offset, files.Position(node.End()).Offset
		end += bytes.IndexByte(source[end:], '\n')
		clear(source[start : end+1])
	}
	for name, d := range definitions {
		if !needed[name] || strings.HasPrefix(name, ownPrefix) {
			blank(d.entry)
			blank(d.function)
		}
	}
	for _, spec := range file.Imports {
		if !regexp.MustCompile(`[^\w./"]` + spec.Name.Name + `\.[A-Z]`).Match(source) {
			blank(spec)
		}
	}
	return slices.DeleteFunc(source, func(b byte) bool { return b == 0 }), nil
}

// definitionsOf is keyed by the source text of a type's name, which is a literal or a method call.
func definitionsOf(file *ast.File) map[string]definition {
	functions := map[string]ast.Node{}
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok {
			functions[function.Name.Name] = function
		}
	}
	definitions := map[string]definition{}
	ast.Inspect(functions["GetOpenAPIDefinitions"], func(node ast.Node) bool {
		entry, ok := node.(*ast.KeyValueExpr)
		if ok {
			called := types.ExprString(entry.Value.(*ast.CallExpr).Fun)
			definitions[types.ExprString(entry.Key)] = definition{entry: entry, function: functions[called]}
		}
		return !ok
	})
	return definitions
}

func reach(name string, definitions map[string]definition, needed map[string]bool) {
	d, known := definitions[name]
	if !known {
		log.Fatalf("%s is needed: add its package to OPENAPI_IMPORTS in hack/make/generate.mk", name)
	}
	if needed[name] {
		return
	}
	needed[name] = true
	ast.Inspect(d.function, func(node ast.Node) bool {
		if call, ok := node.(*ast.CallExpr); ok && types.ExprString(call.Fun) == "ref" {
			reach(types.ExprString(call.Args[0]), definitions, needed)
		}
		return true
	})
}
