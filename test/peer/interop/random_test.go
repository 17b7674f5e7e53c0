package interop

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	upstreamhooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	"sigs.k8s.io/randfill"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

// random returns a *T with every field chosen by seed, as far as the protocol allows.
func random[T any](seed int64) *T {
	value, schemas := new(T), 0
	randfill.NewWithSeed(seed).NilChance(.2).NumElements(1, 2).Funcs(
		func(schema *clusterv1.JSONSchemaProps, c randfill.Continue) {
			// A schema contains a dozen further schemas, so most must stay empty or the recursion would not end.
			if schemas++; schemas <= 3 {
				c.FillNoCustom(schema)
			}
		},
		func(*metav1.TypeMeta, randfill.Continue) {},
		func(raw *runtime.RawExtension, c randfill.Continue) { raw.Raw = randomJSON(c) },
		func(raw *apiextensionsv1.JSON, c randfill.Continue) { raw.Raw = randomJSON(c) },
		func(raw *metav1.FieldsV1, c randfill.Continue) { _ = raw.UnmarshalJSON(randomJSON(c)) },
		func(r *hooks.CommonResponse, c randfill.Continue) {
			r.Status, r.Message = hooks.StatusSuccess, c.String(0)
		},
		func(r *upstreamhooks.CommonResponse, c randfill.Continue) {
			r.Status, r.Message = upstreamhooks.ResponseStatusSuccess, c.String(0)
		},
		func(r *hooks.CommonRetryResponse, c randfill.Continue) {
			c.Fill(&r.CommonResponse)
			r.RetryAfterSeconds = c.Int31n(3)
		},
		func(r *upstreamhooks.CommonRetryResponse, c randfill.Continue) {
			c.Fill(&r.CommonResponse)
			r.RetryAfterSeconds = c.Int31n(3)
		},
	).Fill(value)
	return value
}

func randomJSON(c randfill.Continue) []byte {
	var document struct {
		Text    string            `json:"text"`
		Numbers []int64           `json:"numbers"`
		Labels  map[string]string `json:"labels"`
	}
	c.Fill(&document)
	raw, _ := json.Marshal(document)
	return raw
}

// payload lists what a message says, as path=value. It leaves out the kind and apiVersion that clients add,
// and empty values, which one side writes where the other omits them.
func payload[T any](t *testing.T, message *T) []string {
	t.Helper()
	g := NewWithT(t)
	encoded, err := json.Marshal(message)
	g.Expect(err).NotTo(HaveOccurred())
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	var document map[string]any
	g.Expect(decoder.Decode(&document)).To(Succeed())
	delete(document, "kind")
	delete(document, "apiVersion")
	return leaves("", document)
}

func leaves(path string, value any) (found []string) {
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			found = append(found, leaves(path+"."+name, value[name])...)
		}
	case []any:
		for i, item := range value {
			found = append(found, leaves(fmt.Sprintf("%s[%d]", path, i), item)...)
		}
	default:
		if value != nil && value != "" {
			found = append(found, fmt.Sprintf("%s=%#v", path, value))
		}
	}
	return found
}
