package newproject

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
)

// templates holds the files of a project in project/, and the files that are written for each hook in hook/.
// `make generate` writes project/config from the manifests of the sample extension.
//
//go:embed all:project hook
var templates embed.FS

type project struct {
	Name, Module, Image string
	Hooks               []hook
	SDK                 sdk
}

// Uses reports whether any handler uses the package of this name.
func (p *project) Uses(name string) bool {
	return slices.ContainsFunc(p.Hooks, func(h hook) bool { return h.Package == name })
}

// NamespaceVariable returns the name of the clusterctl variable that moves the extension to another namespace.
func (p *project) NamespaceVariable() string {
	return strings.ToUpper(strings.ReplaceAll(p.Name, "-", "_")) + "_NAMESPACE"
}

// HasGate reports whether any handler can block.
func (p *project) HasGate() bool {
	return slices.ContainsFunc(p.Hooks, func(h hook) bool { return h.canBlock })
}

type hook struct {
	Name, Summary string
	// Package is the name under which Import makes the hook's package known.
	Package, Import string
	// These are forms of the name: v1alpha2.BeforeClusterCreate, beforeClusterCreate, before-cluster-create and before_cluster_create.
	Type, Function, Handler, File string
	// Subject is the field of the request that holds the Cluster, Machine or MachineSet.
	Subject  string
	canBlock bool
}

var (
	wordStart = regexp.MustCompile(`\B[A-Z]`)
	subjects  = map[string]string{
		"CanUpdateMachine": "Current.Machine", "CanUpdateMachineSet": "Current.MachineSet", "UpdateMachine": "Desired.Machine",
		"BeforeMachineCreate": "Machine", "BeforeMachineDrain": "Machine", "BeforeMachineTerminate": "Machine",
	}
)

func newHook(d runtimecatalog.Definition) hook {
	handler := strings.ToLower(wordStart.ReplaceAllString(d.Hook, "-$0"))
	name, imported := d.Version, strconv.Quote(sdkModule+"/exp/runtime/hooks/api/"+d.Version)
	if d.Group != hooks.Group {
		name, imported = "sdkhooks", "sdkhooks "+strconv.Quote(sdkModule+"/exp/runtime/hooks/api/sdk/"+d.Version)
	}
	return hook{
		Name: d.Hook, Summary: d.Meta.Summary, Package: name, Import: imported,
		Type: name + "." + d.Hook, Function: strings.ToLower(d.Hook[:1]) + d.Hook[1:], Handler: handler, File: strings.ReplaceAll(handler, "-", "_"),
		Subject: cmp.Or(subjects[d.Hook], "Cluster"), canBlock: d.CanBlock(),
	}
}

func (h hook) template() string {
	if _, err := fs.Stat(templates, "hook/"+h.File+".go.tmpl"); err == nil {
		return "hook/" + h.File
	}
	if h.canBlock {
		return "hook/gate"
	}
	return "hook/plain"
}

// render returns the content of each file by its path.
func (p *project) render() (map[string][]byte, error) {
	files := map[string][]byte{}
	if p.SDK.sums != nil {
		files["go.sum"] = p.SDK.sums
	}
	for _, h := range p.Hooks {
		for _, suffix := range []string{".go", "_test.go"} {
			var err error
			if files["handlers/"+h.File+suffix], err = execute(h.template()+suffix+".tmpl", h); err != nil {
				return nil, err
			}
		}
	}
	return files, fs.WalkDir(templates, "project", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[strings.TrimSuffix(strings.TrimPrefix(path, "project/"), ".tmpl")], err = execute(path, p)
		}
		return err
	})
}

func execute[Data *project | hook](path string, data Data) ([]byte, error) {
	// The default delimiters, double braces, also occur in Go and in YAML.
	parsed, err := template.New(filepath.Base(path)).Delims("[%", "%]").ParseFS(templates, path)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = parsed.Execute(&out, data)
	return out.Bytes(), err
}

// write creates all of the files or none, and never replaces one.
func write(dir string, files map[string][]byte) error {
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return cli.Usagef("%s exists, so nothing was written: choose another --dir", filepath.Join(dir, name))
		} else if !errors.Is(err, fs.ErrNotExist) {
			return cli.Usagef("%w: choose another --dir", err)
		}
	}
	for i, name := range names {
		if err := create(filepath.Join(dir, name), files[name]); err != nil {
			for _, written := range names[:i] {
				_ = os.Remove(filepath.Join(dir, written)) // Clean up, so that the command can be run again.
			}
			return fmt.Errorf("writing the project: %w", err)
		}
	}
	return nil
}

//nolint:gosec // Source files get the usual modes, which the umask restricts.
func create(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}
