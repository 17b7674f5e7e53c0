// Command api-baseline records the exported API of Go packages, or compares it with the record through apidiff.
// It reads the compiler's export data, so it costs no more than a build.
//
//	api-baseline write|check DIR PATTERN...
package main

import (
	"bytes"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"log"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

const extension = ".export"

func main() {
	log.SetFlags(0)
	if len(os.Args) < 4 || os.Args[1] != "write" && os.Args[1] != "check" {
		log.Fatal("usage: api-baseline write|check DIR PATTERN...")
	}
	current, err := load(os.Args[3:])
	if err != nil {
		log.Fatal(err)
	}
	run := check
	if os.Args[1] == "write" {
		run = write
	}
	if err := run(os.Args[2], current); err != nil {
		log.Fatal(err)
	}
}

// load returns the importable packages, by the name of their record.
func load(patterns []string) (map[string]*types.Package, error) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes | packages.NeedModule}, patterns...)
	if err != nil {
		return nil, err
	}
	if packages.PrintErrors(loaded) > 0 {
		return nil, errors.New("the packages do not build")
	}
	public := map[string]*types.Package{}
	for _, p := range loaded {
		if p.Name != "main" && !strings.Contains(p.PkgPath+"/", "/internal/") {
			public[strings.ReplaceAll(strings.TrimPrefix(p.PkgPath, p.Module.Path+"/"), "/", ".")+extension] = p.Types
		}
	}
	return public, nil
}

func write(dir string, current map[string]*types.Package) error {
	stale, err := filepath.Glob(filepath.Join(dir, "*"+extension))
	if err != nil {
		return err
	}
	for _, path := range stale {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	for name, p := range current {
		var record bytes.Buffer
		// An empty file set keeps the paths of the machine out of the record.
		if err := gcexportdata.Write(&record, token.NewFileSet(), p); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), record.Bytes(), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func check(dir string, current map[string]*types.Package) error {
	records, err := filepath.Glob(filepath.Join(dir, "*"+extension))
	if err != nil || len(records) == 0 {
		return fmt.Errorf("%s holds no baseline", dir)
	}
	var broken []string
	for _, path := range records {
		now, exists := current[filepath.Base(path)]
		if !exists {
			broken = append(broken, strings.TrimSuffix(filepath.Base(path), extension)+": package removed")
			continue
		}
		record, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		released, err := gcexportdata.Read(bytes.NewReader(record), token.NewFileSet(), map[string]*types.Package{}, now.Path())
		if err != nil {
			return fmt.Errorf("reading %s: %w", path, err)
		}
		for _, change := range apidiff.Changes(released, now).Changes {
			if !change.Compatible {
				broken = append(broken, now.Path()+": "+change.Message)
			}
		}
	}
	if len(broken) > 0 {
		return fmt.Errorf("these changes break programs written against the last release:\n%s", strings.Join(broken, "\n"))
	}
	fmt.Printf("Go packages checked: %d. Incompatible changes: 0.\n", len(records))
	return nil
}
