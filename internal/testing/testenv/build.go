package testenv

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Root returns the directory of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// built has the binaries that this process has already built, by package.
var built = struct {
	sync.Mutex
	binaries map[string]string
}{binaries: map[string]string{}}

// Build compiles a main package of the checkout, such as "." or "./test/extension", and returns the binary's path.
// The binary has the race detector if the test has it, and a change to its sources invalidates the test's cached result.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	built.Lock()
	defer built.Unlock()
	if binary, ok := built.binaries[pkg]; ok {
		return binary
	}
	DependOnPackages(t, pkg)

	name, dir := filepath.Base(pkg), filepath.Join(Root(), "bin", "test")
	if pkg == "." {
		name = "runtime-sdk"
	}
	args := []string{"build"}
	if RaceEnabled {
		dir, args = filepath.Join(dir, "race"), append(args, "-race")
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		t.Fatal(err)
	}
	// Build under another name and rename, because a test of another package may be running the binary.
	scratch, err := os.MkdirTemp(dir, "build-")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(scratch)
	binary, staged := filepath.Join(dir, name), filepath.Join(scratch, name)
	// The go command does not link again if it finds a binary that is up to date. There may be none yet.
	_ = os.Link(binary, staged)
	goCommand(t, pkg, append(args, "-o", staged, ".")...)
	if err := os.Rename(staged, binary); err != nil {
		t.Fatal(err)
	}
	built.binaries[pkg] = binary
	return binary
}

// DependOnPackages invalidates the test's cached result when one of the packages changes, or anything in the checkout
// that they import or embed. Call it if a child process compiles them. Each is a directory relative to Root.
//
// The go command notes only the files and directories that the test process itself opens, so this opens them.
// It ignores those outside the test's own module, so the tests of other modules must run with -count=1.
func DependOnPackages(t testing.TB, pkgs ...string) {
	t.Helper()
	for _, pkg := range pkgs {
		decoder := json.NewDecoder(bytes.NewReader(goCommand(t, pkg, "list", "-deps", "-json=Dir,GoFiles,EmbedFiles,Module", ".")))
		for decoder.More() {
			var listed struct {
				Dir                 string
				GoFiles, EmbedFiles []string
				Module              struct{ GoMod string }
			}
			if err := decoder.Decode(&listed); err != nil {
				t.Fatal(err)
			}
			if !strings.HasPrefix(listed.Dir+string(filepath.Separator), Root()+string(filepath.Separator)) {
				continue
			}
			open(t, listed.Module.GoMod)
			for _, file := range slices.Concat(listed.GoFiles, listed.EmbedFiles) {
				path := filepath.Join(listed.Dir, file)
				open(t, path)
				open(t, filepath.Dir(path)) // to notice a new file
			}
		}
	}
}

// DependOnFiles invalidates the test's cached result when anything at or below the paths changes.
// Call it for files that only a child process reads, such as kubectl. Each path is relative to Root.
func DependOnFiles(t testing.TB, paths ...string) {
	t.Helper()
	for _, path := range paths {
		err := filepath.WalkDir(filepath.Join(Root(), path), func(path string, _ os.DirEntry, err error) error {
			open(t, path)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func open(t testing.TB, path string) {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	_ = file.Close()
}

// goCommand runs the go command in a package's directory, which may belong to any module of the checkout.
func goCommand(t testing.TB, pkg string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Stderr = filepath.Join(Root(), pkg), &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s in %s: %v\n%s", args[0], pkg, err, &stderr)
	}
	return output
}
