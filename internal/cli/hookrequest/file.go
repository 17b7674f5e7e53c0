package hookrequest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile"
	"github.com/capi-runtime/runtime-sdk/internal/kube/oldcluster"
	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

// recordingName is how server.Options.RecordDir names its files.
var recordingName = regexp.MustCompile(`^([A-Za-z0-9]+)-[0-9a-f]{16}\.json$`)

// Request is a hook request that was read from a file.
type Request struct {
	// Source is the file, and the request's number if it holds several.
	Source string
	// Request is at the version that was asked for.
	Request hooks.Request
}

// Read returns the requests of a hook in a file, or in a directory and those below it. There is at least one.
func Read(path string, stdin io.Reader, hook runtimecatalog.Definition) ([]Request, error) {
	files, err := filesAt(path, hook)
	if err != nil {
		return nil, inputfile.Errorf(path, "%w", err)
	}
	var requests []Request
	var others []inputfile.Object
	var budget inputfile.Budget // all requests are read before the first is sent
	for _, file := range files {
		objects, err := budget.Objects(file, stdin)
		if err != nil {
			return nil, err
		}
		found, err := requestsAmong(objects, file, hook)
		if err != nil {
			return nil, err
		}
		if requests = append(requests, found...); len(requests) == 0 {
			others = append(others, objects...)
		}
	}
	switch {
	case len(requests) > 0:
		return requests, nil
	case len(others) > 0:
		return nil, inputfile.Errorf(path, "it holds no %sRequest, only: %s", hook.Hook, inputfile.List(others))
	}
	return nil, inputfile.Errorf(path, "it holds no .json, .yaml or .yml file with a %sRequest", hook.Hook)
}

// ReadOne returns the only request in a file. Its kind says which hook it is for.
func ReadOne(path string, stdin io.Reader) (inputfile.Object, error) {
	objects, err := inputfile.Objects(path, stdin)
	if err != nil {
		return inputfile.Object{}, err
	}
	requests := slices.DeleteFunc(slices.Clone(objects), func(o inputfile.Object) bool { return !strings.HasSuffix(fold(o.Kind), "request") })
	if len(requests) != 1 {
		return inputfile.Object{}, inputfile.Errorf(path, "it should hold one request, with a kind such as GeneratePatchesRequest, and holds: %s", inputfile.List(objects))
	}
	return requests[0], nil
}

// Decode returns the built-in hook and the request of an object that ReadOne found at path.
func Decode(object inputfile.Object, path string) (hook runtimecatalog.Definition, request hooks.Request, err error) {
	if hook, err = Find(strings.TrimSuffix(fold(object.Kind), "request")); err != nil {
		return hook, nil, object.Errorf("%w", err)
	}
	request, err = decode(object, hook, isRecording(path))
	return hook, request, err
}

func isRecording(path string) bool { return recordingName.MatchString(filepath.Base(path)) }

func filesAt(path string, hook runtimecatalog.Definition) ([]string, error) {
	if info, _ := os.Stat(path); path == inputfile.Stdin || info == nil || !info.IsDir() {
		return []string{path}, nil // if the path is invalid, reading it reports the error
	}
	var files []string
	var total int64
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := name != "." && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		recorded := recordingName.FindStringSubmatch(entry.Name())
		if hidden || entry.IsDir() || recorded != nil && recorded[1] != hook.Hook && slices.Contains(Names(), recorded[1]) ||
			!slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(filepath.Ext(name))) {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			total += info.Size()
		}
		if total > inputfile.MaxTotalBytes {
			return fmt.Errorf("it holds more than %d MiB of requests: split it", inputfile.MaxTotalBytes>>20)
		}
		files = append(files, filepath.Join(path, name))
		return nil
	})
	return files, err
}

func requestsAmong(objects []inputfile.Object, file string, hook runtimecatalog.Definition) ([]Request, error) {
	var requests []Request
	for i, object := range objects {
		name, isRequest := strings.CutSuffix(fold(object.Kind), "request")
		if object.Kind != "" && (!isRequest || name != fold(hook.Hook)) {
			// Report a misspelled kind. Otherwise the request would be skipped silently.
			if _, err := Find(name); Nearest(name) == hook.Hook && (err != nil || !isRequest) {
				return nil, object.Errorf("there is no such kind: did you mean %sRequest?", hook.Hook)
			}
			continue
		}
		request, err := decode(object, hook, isRecording(file))
		if err != nil {
			return nil, err
		}
		source := file
		if len(objects) > 1 {
			source = fmt.Sprintf("%s#%d", file, i+1)
		}
		requests = append(requests, Request{Source: source, Request: request})
	}
	return requests, nil
}

func decode(object inputfile.Object, hook runtimecatalog.Definition, recorded bool) (hooks.Request, error) {
	version := upstreamVersion(hook)
	if object.APIVersion != "" {
		versions := Catalog().Versions(hook.Group, hook.Hook)
		i := slices.IndexFunc(versions, func(d runtimecatalog.Definition) bool { return d.GroupVersion().String() == object.APIVersion })
		if i < 0 {
			return nil, object.Errorf("its apiVersion is %q: use %s", object.APIVersion, version.GroupVersion())
		}
		version = versions[i]
	}
	request := version.NewRequest().(hooks.Request)
	// A recording is read as the server read it: it may hold fields of a newer caller, and real text such as ${HOME}.
	if recorded {
		if err := object.Reserve(request); err != nil {
			return nil, err
		}
		if converted, err := oldcluster.ConvertRequest(object.JSON); err != nil {
			return nil, object.Errorf("%w", err)
		} else if converted != nil {
			object.JSON = converted
		}
		if err := jsoncodec.Unmarshal(object.JSON, request, protocol.MaxRequestValues); err != nil {
			return nil, object.Errorf("%w", err)
		}
		return Convert(request, hook)
	}
	if err := object.Decode(request); err != nil {
		return nil, err
	}
	if err := checkItems(request); err != nil {
		return nil, object.Errorf("%w", err)
	}
	return Convert(request, hook)
}

// checkItems rejects a GeneratePatches request with missing or invalid items. Otherwise the extension would be
// blamed for the errors, or diff would report no difference because there are no templates to compare.
func checkItems(request hooks.Request) error {
	patches, ok := request.(*hooksv1.GeneratePatchesRequest)
	if !ok {
		return nil
	}
	if len(patches.Items) == 0 {
		return errors.New("it has no items")
	}
	seen := map[string]bool{"": true}
	for i, item := range patches.Items {
		if seen[string(item.UID)] {
			return fmt.Errorf("items[%d] needs a uid of its own", i)
		}
		if !bytes.HasPrefix(item.Object.Raw, []byte("{")) {
			return fmt.Errorf("items[%d].object is not a template", i)
		}
		seen[string(item.UID)] = true
	}
	return nil
}
