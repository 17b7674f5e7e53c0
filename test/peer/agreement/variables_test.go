package agreement

import (
	"cmp"
	"os"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/exp/runtime/topologymutation"
	"sigs.k8s.io/cluster-api/internal/topology/variables"
	"sigs.k8s.io/randfill"
	"sigs.k8s.io/yaml"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/patches"
)

func TestCheckAndUpstreamAgreeOnVariables(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	var table struct {
		Good, Bad [][]struct {
			Name                      string
			Schema                    clusterv1.JSONSchemaProps
			DeprecatedV1Beta1Metadata clusterv1.ClusterClassVariableMetadata //nolint:staticcheck // Upstream still validates it.
		}
	}
	data, err := os.ReadFile("testdata/variables.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(yaml.UnmarshalStrict(data, &table)).To(Succeed())
	var cases [][]clusterv1.ClusterClassVariable
	for _, entry := range slices.Concat(table.Good, table.Bad) {
		var definitions []clusterv1.ClusterClassVariable
		for _, v := range entry {
			definitions = append(definitions, clusterv1.ClusterClassVariable{
				Name: cmp.Or(v.Name, "v"), Required: new(false), Schema: clusterv1.VariableSchema{OpenAPIV3Schema: v.Schema}, DeprecatedV1Beta1Metadata: v.DeprecatedV1Beta1Metadata,
			})
		}
		cases = append(cases, definitions)
	}
	extension := extensionWith(t, "DiscoverVariables", len(cases), func(i int, _ []byte) string { return `{"status":"Success","variables":` + asJSON(t, cases[i]) + `}` })

	found := check(t, extension, "")
	for i, definitions := range cases {
		good, description := i < len(table.Good), asJSON(t, definitions)
		if mistakes := variables.ValidateClusterClassVariables(t.Context(), nil, definitions, field.NewPath("variables")); (len(mistakes) == 0) != good {
			t.Errorf("%s is in the wrong list: upstream says %v", description, mistakes)
		}
		expectVerdict(t, found, i, map[bool]string{false: "invalid-variable"}[good], description)
	}
}

func TestUpstreamAcceptsTheSchemaOfAGoTypeAndItsValues(t *testing.T) {
	t.Parallel()
	type disk struct {
		Size  resource.Quantity `json:"size"`
		Count uint8             `json:"count,omitempty" schema:"default: 1"`
	}
	type settings struct {
		Name     string               `json:"name" schema:"x-kubernetes-validations: [{rule: self != 'forbidden'}]"`
		Disks    []disk               `json:"disks,omitempty"`
		ByZone   map[string]disk      `json:"byZone,omitempty"`
		Surge    *intstr.IntOrString  `json:"surge,omitempty"`
		Ratio    float64              `json:"ratio"`
		Offset   int32                `json:"offset"`
		Key      []byte               `json:"key,omitempty"`
		Timeout  metav1.Duration      `json:"timeout"`
		After    metav1.Time          `json:"after,omitzero"`
		Anything apiextensionsv1.JSON `json:"anything,omitzero"`
	}
	g := NewWithT(t)
	schema, err := patches.SchemaFor[settings]()
	g.Expect(err).NotTo(HaveOccurred())
	definition, path := clusterv1.ClusterClassVariable{Name: "v", Schema: schema}, field.NewPath("variables")
	g.Expect(variables.ValidateClusterClassVariables(t.Context(), nil, []clusterv1.ClusterClassVariable{definition}, path)).To(BeEmpty())

	validate := func(value string) field.ErrorList {
		return variables.ValidateClusterVariable(t.Context(), &clusterv1.ClusterVariable{Name: "v", Value: apiextensionsv1.JSON{Raw: []byte(value)}}, nil, &definition, path)
	}
	for seed := range int64(20) {
		var value settings
		randfill.NewWithSeed(seed).Funcs(
			func(value *apiextensionsv1.JSON, _ randfill.Continue) { value.Raw = []byte(`{"a":[1]}`) },
			func(size *resource.Quantity, c randfill.Continue) { size.Set(c.Int63n(1000)) },
		).Fill(&value)
		g.Expect(validate(asJSON(t, value))).To(BeEmpty(), asJSON(t, value))
	}
	const required = `"ratio":1,"timeout":"1s"`
	for _, value := range []string{`{}`, `{"name":"a","offset":2147483648,` + required + `}`, `{"name":"forbidden","offset":0,` + required + `}`} {
		g.Expect(validate(value)).NotTo(BeEmpty(), value)
	}
}

func TestGetReadsThePathsThatUpstreamsHelperReads(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	value := apiextensionsv1.JSON{Raw: []byte(`{"http":"h","hosts":[{"name":"n","ports":[1,2]}]}`)}
	ours, err := patches.MergeVariables([]hooksv1.Variable{{Name: "proxy", Value: value}}, nil)
	g.Expect(err).NotTo(HaveOccurred())
	for _, path := range []string{
		"proxy", "proxy.http", "proxy.hosts[0]", "proxy.hosts[0].ports[1]",
		"other", "other.http", "other[0]", "proxy.HTTP", "proxy.hosts[0].other", "proxy.hosts[1]", "proxy[0]", "proxy.hosts[", "proxy.hosts[-1]",
	} {
		got, found, err := patches.Get[apiextensionsv1.JSON](ours, path)
		switch want, upstreamErr := topologymutation.GetVariable(map[string]apiextensionsv1.JSON{"proxy": value}, path); {
		case upstreamErr == nil:
			g.Expect(got.Raw, err).To(MatchJSON(want.Raw), path)
		case topologymutation.IsNotFoundError(upstreamErr):
			g.Expect(found, err).To(BeFalse(), path)
		default:
			g.Expect(err).To(HaveOccurred(), path)
		}
	}
}
