package openapi_test

import (
	"encoding/json"
	"net/netip"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/spec3"
	"sigs.k8s.io/yaml"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/openapi"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookcatalog"
	v1 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v1"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
)

func build(t *testing.T, adds ...func(*runtimecatalog.Catalog) error) *spec3.OpenAPI {
	t.Helper()
	catalog := runtimecatalog.New()
	for _, add := range adds {
		NewWithT(t).Expect(add(catalog)).To(Succeed())
	}
	document, err := openapi.Build(catalog, openapi.Options{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return document
}

// Generators such as openapi-typescript read an object with no properties and no additionalProperties as one that is empty.
func TestAnObjectWithAnyFieldsSaysSo(t *testing.T) {
	schemas := build(t, v1alpha1.AddToCatalog).Components.Schemas
	for _, name := range []string{"runtime.RawExtension", "v1.FieldsV1"} {
		NewWithT(t).Expect(json.Marshal(schemas[name])).To(MatchJSON(`{"type":"object","additionalProperties":true}`), name)
	}
}

func TestBuiltInHooksAreDescribedAndImportedTypesAreNot(t *testing.T) {
	g := NewWithT(t)
	document, err := hookcatalog.Document()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(document.Paths.Paths).To(And(HaveLen(30), HaveKey("/hooks.runtime.cluster.x-k8s.io/v1alpha1/discovery")))
	for path, item := range document.Paths.Paths {
		g.Expect([]string{item.Post.Summary, item.Post.Description, item.Post.Tags[0]}).NotTo(ContainElement(""), path)
	}

	schemas := document.Components.Schemas
	for name, schema := range schemas {
		if pkg, _, _ := strings.Cut(name, "."); pkg != "hooks" && pkg != "v1alpha1" && pkg != "v1alpha2" {
			encoded, err := json.Marshal(schema)
			g.Expect(string(encoded), err).NotTo(ContainSubstring(`"description":"`), name)
			continue
		}
		isMessage := strings.HasSuffix(name, "Request") || strings.HasSuffix(name, "Response")
		for field, property := range schema.Properties {
			fromTypeMeta := isMessage && (field == "kind" || field == "apiVersion")
			undescribed := property.Description == ""
			g.Expect(undescribed).To(Equal(fromTypeMeta), "%s.%s", name, field)
		}
	}
	g.Expect(schemas["v1alpha2.BeforeClusterCreateResponse"].Properties["status"].Enum).To(ConsistOf("Success", "Failure"))
	g.Expect(schemas["v1beta2.ClusterClassVariable"].Required).To(ContainElement("name"), "imported types keep their markers")
}

func TestTheOrderOfAddingChangesNoByte(t *testing.T) {
	first, err := yaml.Marshal(build(t, v1.AddToCatalog, v2.AddToCatalog))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(yaml.Marshal(build(t, v2.AddToCatalog, v1.AddToCatalog))).To(Equal(first))
}

func TestDeprecationIsInTheDocument(t *testing.T) {
	g := NewWithT(t)
	paths := build(t, v1.AddToCatalog, v2.AddToCatalog).Paths.Paths
	old := paths["/test.example.com/v1/beforebackup/{name}"].Post
	g.Expect(old.Deprecated).To(BeTrue())
	g.Expect(old.Description).To(ContainSubstring("use v2"))
	g.Expect(json.Marshal(old.Extensions["x-runtime-deprecation"])).To(MatchJSON(`{"release":"v1.4.0","date":"2026-03-01","replacement":"v2"}`))
	g.Expect(paths["/test.example.com/v2/beforebackup/{name}"].Post.Deprecated).To(BeFalse())
}

type tree map[string]tree

type sampleRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	Count    int32                `json:"count"`
	Quoted   int64                `json:"quoted,string,omitempty"`
	Bytes    []byte               `json:"bytes,omitempty"`
	Names    []string             `json:"names"`
	Address  netip.Addr           `json:"address,omitzero"`
	At       time.Time            `json:"at,omitzero"`
	Port     intstr.IntOrString   `json:"port,omitzero"`
	Timeout  *metav1.Duration     `json:"timeout,omitempty"`
	Raw      runtime.RawExtension `json:"raw,omitzero"`
	Parent   *sampleRequest       `json:"parent,omitempty"`
	Tree     tree                 `json:"tree,omitempty"`
	Untagged bool
	Skipped  string `json:"-"`
}

func (*sampleRequest) DeepCopyObject() runtime.Object { return nil }

func Sample(*sampleRequest, *v2.ListVolumesResponse) {}

func sampleBuilder() *runtimecatalog.Builder {
	builder := &runtimecatalog.Builder{GroupVersion: schema.GroupVersion{Group: "test.example.com", Version: "v1"}}
	builder.RegisterHook(Sample, nil)
	return builder
}

func TestATypeWithNoDefinitionIsDescribedFromItsStructure(t *testing.T) {
	schemas := build(t, sampleBuilder().AddToCatalog).Components.Schemas
	delete(schemas, "v2.ListVolumesResponse")
	NewWithT(t).Expect(yaml.Marshal(schemas)).To(MatchYAML(`
intstr.IntOrString: {oneOf: [{type: integer}, {type: string}]}
netip.Addr: {type: string}
runtime.RawExtension: {nullable: true}
time.Time: {type: string, format: date-time}
v1.Duration: {type: string}
openapi_test.sampleRequest:
  type: object
  required: [count, names, Untagged]
  properties:
    apiVersion: {type: string}
    kind: {type: string}
    settings: {type: object, additionalProperties: {type: string}}
    count: {type: integer, format: int32}
    quoted: {type: string}
    bytes: {type: string, format: byte}
    names: {type: array, items: {type: string}, nullable: true}
    address: {$ref: '#/components/schemas/netip.Addr'}
    at: {$ref: '#/components/schemas/time.Time'}
    port: {$ref: '#/components/schemas/intstr.IntOrString'}
    timeout: {$ref: '#/components/schemas/v1.Duration'}
    raw: {$ref: '#/components/schemas/runtime.RawExtension'}
    parent: {$ref: '#/components/schemas/openapi_test.sampleRequest'}
    tree: {type: object, additionalProperties: {nullable: true}}
    Untagged: {type: boolean}
`))
}

func TestARegisteredDefinitionOfAnImportedTypeWins(t *testing.T) {
	g := NewWithT(t)
	withDuration := func(dependencies ...string) *runtimecatalog.Builder {
		builder := sampleBuilder()
		builder.RegisterOpenAPIDefinitions(func(common.ReferenceCallback) map[string]common.OpenAPIDefinition {
			definition := common.OpenAPIDefinition{Dependencies: dependencies}
			definition.Schema.Typed("string", "duration")
			return map[string]common.OpenAPIDefinition{metav1.Duration{}.OpenAPIModelName(): definition}
		})
		return builder
	}
	g.Expect(build(t, withDuration().AddToCatalog).Components.Schemas["v1.Duration"].Format).To(Equal("duration"))

	stale := runtimecatalog.New()
	g.Expect(withDuration("example.com/gone.Type").AddToCatalog(stale)).To(Succeed())
	g.Expect(openapi.Build(stale, openapi.Options{})).Error().To(MatchError(ContainSubstring("example.com/gone.Type")))
	g.Expect(openapi.Build(nil, openapi.Options{})).Error().To(MatchError(ContainSubstring("nil catalog")))
}
