package main

import (
	"go/types"
	"os"
	"strings"
	"testing"
)

func packageOf(t *testing.T, source string) map[string]*types.Package {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.Mkdir("api", 0o750); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{"go.mod": "module example.com/m\ngo 1.26.0\n", "api/api.go": source} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	loaded, err := load([]string{"./..."})
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestOnlyIncompatibleChangesFail(t *testing.T) {
	const released = "package api; type Options struct{ A int }; func Call[T any](T) {}"
	baseline := t.TempDir()
	if err := check(baseline, nil); err == nil {
		t.Error("an empty baseline passed")
	}
	if err := write(baseline, packageOf(t, released)); err != nil {
		t.Fatal(err)
	}
	for source, want := range map[string]string{
		released: "",
		"package api; type Options struct{ A, B int }; func Call[T any](T) {}; func New() {}": "",
		"package api; type Options struct{ B int }; func Call[T any](T) {}":                   "Options.A: removed",
		"package api; type Options struct{ A int }; func Call[T any](T, int) {}":              "Call: changed",
		"package main; func main() {}":                                                        "api: package removed",
	} {
		err := check(baseline, packageOf(t, source))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}
