package inputfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "sigs.k8s.io/json"
)

// listedObjects is how many objects a message names at most.
const listedObjects = 8

// Object is one of the objects in a file. APIVersion, Kind and Name may be empty.
type Object struct {
	APIVersion, Kind, Name string
	// JSON is the whole object.
	JSON []byte

	path   string
	budget *Budget
}

// Errorf reports what is wrong with the object.
func (o Object) Errorf(format string, args ...any) error {
	return Errorf(o.path, "%s: %w", o, fmt.Errorf(format, args...))
}

func (o Object) String() string {
	return strings.TrimSpace(fmt.Sprintf("%.100s %.100s", cmp.Or(o.Kind, "an object with no kind"), o.Name))
}

// Objects returns the objects of every document in a file, with lists unpacked.
func Objects(path string, stdin io.Reader) ([]Object, error) { return new(Budget).Objects(path, stdin) }

// Objects is the function Objects for one of several files. It and the objects' Decode fail once the budget is used up.
func (b *Budget) Objects(path string, stdin io.Reader) ([]Object, error) {
	documents, err := readDocuments(path, stdin)
	if err != nil {
		return nil, err
	}
	var objects []Object
	for i, document := range documents {
		if objects, err = b.unpack(objects, document, path, 0); err != nil {
			return nil, Errorf(path, "document %d: %w", i+1, err)
		}
	}
	if len(objects) == 0 {
		return nil, Errorf(path, "it holds an empty list")
	}
	return objects, nil
}

// One returns the only object of a kind in a file that may hold others.
func One(path string, stdin io.Reader, kind schema.GroupKind) (Object, error) {
	objects, err := Objects(path, stdin)
	if err != nil {
		return Object{}, err
	}
	return OneAmong(path, objects, kind)
}

// OneAmong is One for a file that has been read.
func OneAmong(path string, objects []Object, kind schema.GroupKind) (Object, error) {
	// Other groups have a kind Cluster too. An object without a group matches, so that the caller can report its apiVersion.
	matches := slices.DeleteFunc(slices.Clone(objects), func(o Object) bool {
		group, _, hasGroup := strings.Cut(o.APIVersion, "/")
		return o.Kind != kind.Kind || hasGroup && group != kind.Group
	})
	switch len(matches) {
	case 0:
		return Object{}, Errorf(path, "it holds no %s of %s, only: %s", kind.Kind, kind.Group, List(objects))
	case 1:
		return matches[0], nil
	}
	return Object{}, Errorf(path, "it holds %d objects of kind %s (%s): keep one", len(matches), kind.Kind, List(matches))
}

// List names the first few objects.
func List(objects []Object) string {
	var names []string
	for _, o := range objects[:min(len(objects), listedObjects)] {
		names = append(names, o.String())
	}
	if len(objects) > listedObjects {
		names = append(names, fmt.Sprintf("%d more", len(objects)-listedObjects))
	}
	return strings.Join(names, ", ")
}

func (b *Budget) unpack(objects []Object, document []byte, path string, depth int) ([]Object, error) {
	// Tools write nothing deeper than an array of Lists, and each level parses all of its items again.
	if depth > 3 {
		return nil, fmt.Errorf("its lists nest %d deep", depth)
	}
	items := document
	if document[0] != '[' {
		var head struct {
			APIVersion string `json:"apiVersion"`
			Kind       string `json:"kind"`
			Metadata   struct {
				Name json.RawMessage `json:"name"`
			} `json:"metadata"`
			Items json.RawMessage `json:"items"`
		}
		if document[0] != '{' {
			return nil, fmt.Errorf("%.60s is not an object with apiVersion and kind", document)
		}
		if err := kubejson.UnmarshalCaseSensitivePreserveInts(document, &head); err != nil {
			return nil, describe(err)
		}
		if !strings.HasSuffix(head.Kind, "List") || head.Items == nil {
			if len(objects) == maxObjects {
				return nil, fmt.Errorf("the file has more than %d objects: split it", maxObjects)
			}
			if err := b.spend(len(document), int(reflect.TypeFor[Object]().Size())); err != nil {
				return nil, err
			}
			var name string
			_ = json.Unmarshal(head.Metadata.Name, &name) // if it is not a string, Decode reports that
			return append(objects, Object{APIVersion: head.APIVersion, Kind: head.Kind, Name: name, JSON: document, path: path, budget: b}), nil
		}
		items = head.Items
	}
	var members []json.RawMessage
	if err := json.Unmarshal(items, &members); err != nil {
		return nil, fmt.Errorf("items is %.60s, not a list", items)
	}
	for _, member := range members {
		var err error
		if objects, err = b.unpack(objects, member, path, depth+1); err != nil {
			return nil, err
		}
	}
	return objects, nil
}
