package patches_test

import (
	"net/netip"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/patches"
)

func TestSchemaForDescribesWhatGetReads(t *testing.T) {
	type embedded struct {
		Name string `json:"name" schema:"description: 'One, two', pattern: '^\\d+$', x-kubernetes-validations: [{rule: self != '0'}]"`
	}
	type settings struct {
		embedded
		Port     uint16               `json:"port" schema:"minimum: 1"`
		Weight   *int8                `json:"weight"`
		Ratios   map[string]float64   `json:"ratios,omitempty"`
		Zones    []string             `json:"zones,omitzero" schema:"items: {enum: [a, b]}"`
		Key      []byte               `json:"key,omitempty"`
		Size     resource.Quantity    `json:"size,omitzero"`
		Timeout  *metav1.Duration     `json:"timeout"`
		Address  netip.Addr           `json:"address,omitzero"`
		Anything apiextensionsv1.JSON `json:"anything,omitzero"`
		Quoted   int                  `json:"quoted,omitempty,string"`
		Hidden   func()               `json:"-"`
	}
	g := NewWithT(t)
	schema, err := patches.SchemaFor[settings]()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(yaml.Marshal(schema.OpenAPIV3Schema)).To(MatchYAML(`
type: object
required: [port, name]
properties:
  name: {type: string, description: 'One, two', pattern: '^\d+$', x-kubernetes-validations: [{rule: self != '0'}]}
  port: {type: integer, minimum: 1, maximum: 65535}
  weight: {type: integer, minimum: -128, maximum: 127}
  ratios: {type: object, additionalProperties: {type: number}}
  zones: {type: array, items: {type: string, enum: [a, b]}}
  key: {type: string, format: byte}
  size: {x-kubernetes-int-or-string: true}
  timeout: {type: string}
  address: {type: string}
  anything: {x-kubernetes-preserve-unknown-fields: true}
  quoted: {type: string}
`))
}

func schemaError[T any]() error {
	_, err := patches.SchemaFor[T]()
	return err
}

func TestSchemaForNamesWhatItCannotDescribe(t *testing.T) {
	type tree struct {
		Children []tree `json:"children"`
	}
	type misspelled struct {
		A string `json:"a" schema:"patern: x"`
	}
	type unquoted struct {
		A string `json:"a" schema:"description: One, two"`
	}
	for cause, err := range map[string]error{
		"children: patches_test.tree contains itself": schemaError[tree](),
		`unknown field "patern"`:                      schemaError[misspelled](),
		"needs single quotes":                         schemaError[unquoted](),
		"JSON cannot hold a chan int":                 schemaError[[]chan int](),
	} {
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(cause)))
	}
}
