package render

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var placeholder = regexp.MustCompile(`\$\{(\w+):-([^}]*)\}`)

// shippedClasses returns each ClusterClass file of upstream's modules, with a Cluster that uses all of it.
func shippedClasses(t *testing.T) map[string][]*object {
	g, found := NewWithT(t), map[string][]*object{}
	for _, module := range []string{upstream.module, upstream.testModule} {
		g.Expect(fs.WalkDir(os.DirFS(module), ".", func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".yaml" {
				return err
			}
			text := read(g, filepath.Join(module, path))
			if !strings.Contains(text, "\nkind: ClusterClass\n") || !strings.Contains(text, "Template\nmetadata:") {
				return nil
			}
			objects := decode(g, placeholder.ReplaceAllStringFunc(text, func(variable string) string {
				if parts := placeholder.FindStringSubmatch(variable); parts[1] != "EXTENSION_CONFIG_NAME" {
					return parts[2]
				}
				return "one"
			}))
			for _, o := range objects {
				if o.GetKind() == "ClusterClass" {
					found[path] = append(objects, clusterFor(o))
				}
			}
			return nil
		})).To(Succeed())
	}
	g.Expect(len(found)).To(BeNumerically(">=", 10))
	return found
}

// clusterFor has workers of each class, and sets each variable that has an example or is an object.
func clusterFor(class *object) *object {
	each := func(path ...string) (elements []tree) {
		list, _, _ := unstructured.NestedSlice(class.Object, path...)
		for _, element := range list {
			elements = append(elements, element.(tree))
		}
		return elements
	}
	topology := tree{"classRef": tree{"name": class.GetName()}, "version": "v1.34.0", "controlPlane": tree{"replicas": int64(3)}}
	add := func(element tree, path ...string) {
		list, _, _ := unstructured.NestedSlice(topology, path...)
		_ = unstructured.SetNestedSlice(topology, append(list, element), path...)
	}
	for _, kind := range []string{"machineDeployments", "machinePools"} {
		for _, workers := range each("spec", "workers", kind) {
			add(tree{"class": workers["class"], "name": strings.ToLower(kind), "replicas": int64(2)}, "workers", kind)
		}
	}
	for _, variable := range each("spec", "variables") {
		schema, _, _ := unstructured.NestedMap(variable, "schema", "openAPIV3Schema")
		if example, ok := schema["example"]; ok {
			add(tree{"name": variable["name"], "value": example}, "variables")
		} else if schema["type"] == "object" {
			add(tree{"name": variable["name"], "value": tree{}}, "variables")
		}
	}
	return &object{Object: tree{
		"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster", "metadata": tree{"name": "shipped"},
		"spec": tree{"topology": topology, "clusterNetwork": tree{"serviceDomain": "cluster.local", "pods": tree{"cidrBlocks": []any{"192.0.2.0/24"}}}},
	}}
}
