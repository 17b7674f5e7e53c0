package catalog_test

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

// uncopied completes runtime.Object. The catalog never copies.
type uncopied struct{}

func (uncopied) DeepCopyObject() runtime.Object { return nil }

type pingRequest struct {
	metav1.TypeMeta
	hooks.CommonRequest
	uncopied
}

type pingResponse struct {
	metav1.TypeMeta
	hooks.CommonRetryResponse
	uncopied
}

func Ping(*pingRequest, *pingResponse) {}

func builderOf(version string, declared ...runtimecatalog.Hook) *runtimecatalog.Builder {
	builder := &runtimecatalog.Builder{GroupVersion: schema.GroupVersion{Group: "test.example.com", Version: version}}
	for _, hook := range declared {
		builder.RegisterHook(hook, nil)
	}
	return builder
}

func catalogOf(t *testing.T, adds ...func(*runtimecatalog.Catalog) error) *runtimecatalog.Catalog {
	t.Helper()
	catalog := runtimecatalog.New()
	for _, add := range adds {
		NewWithT(t).Expect(add(catalog)).To(Succeed())
	}
	return catalog
}
