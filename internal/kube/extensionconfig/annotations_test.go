package extensionconfig

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
)

func annotated(key, value string) *runtimev1.ExtensionConfig {
	return &runtimev1.ExtensionConfig{ObjectMeta: metav1.ObjectMeta{Name: "ext", Annotations: map[string]string{key: value}}}
}

func selects(g Gomega, config *runtimev1.ExtensionConfig, object labels.Set) bool {
	registry := runtimeregistry.New()
	g.Expect(registry.Load(Extension(config, nil))).To(Succeed())
	snapshot, _ := registry.Snapshot()
	entry, _ := snapshot.Get(config.Name)
	return entry.SelectsObject(object)
}

func TestTheSelectorAnnotationMeansWhatItDoesToKubectl(t *testing.T) {
	g := NewWithT(t)
	for _, text := range []string{"", "env=prod", "env==prod,!old", "env!=prod", "env in (prod, test)", "env notin (test),old", "env=prod,env=test", "env="} {
		config := annotated(runtimev1.ObjectSelectorAnnotation, text)
		kubectls, err := labels.Parse(text)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(AnnotationProblems(config)).To(BeEmpty())
		for _, object := range []labels.Set{nil, {"env": "prod"}, {"env": "test"}, {"env": ""}, {"env": "prod", "old": "x"}} {
			g.Expect(selects(g, config, object)).To(Equal(kubectls.Matches(object)), "%q on %v", text, object)
		}
	}

	both := annotated(runtimev1.ObjectSelectorAnnotation, "env=prod")
	both.Spec.ObjectSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"team": "a"}}
	g.Expect(selects(g, both, labels.Set{"env": "prod", "team": "a"})).To(BeTrue())
	g.Expect(selects(g, both, labels.Set{"env": "prod"})).To(BeFalse())
	g.Expect(both.Spec.ObjectSelector.MatchExpressions).To(BeEmpty(), "the config belongs to an informer")
}

var lenient = []runtimeregistry.Handler{{Name: "a", FailurePolicy: hooks.FailurePolicyIgnore}, {Name: "b", FailurePolicy: hooks.FailurePolicyIgnore}}

func TestTheFieldOverridesTheAnnotation(t *testing.T) {
	config := annotated(runtimev1.HandlerOverridesAnnotation, `[{"name": "a.ext", "timeoutSeconds": 20, "failurePolicy": "Fail"}]`)
	config.Spec.HandlerOverrides = []runtimev1.HandlerOverride{{Name: "a", TimeoutSeconds: 5}}
	NewWithT(t).Expect(Extension(config, lenient).Handlers).To(Equal([]runtimeregistry.Handler{
		{Name: "a", Timeout: 5 * time.Second, FailurePolicy: hooks.FailurePolicyFail}, lenient[1],
	}))
}

func TestAnOverrideForNoHandlerIsReported(t *testing.T) {
	config := annotated(runtimev1.HandlerOverridesAnnotation, `[{"name": "a.ext"}, {"name": "typo", "failurePolicy": "Fail"}]`)
	NewWithT(t).Expect(UnusedOverrides(config, lenient)).To(ConsistOf(HaveSuffix("handler-overrides[1]: the extension has no handler typo")))
}

func TestAMalformedAnnotationOpensNoGate(t *testing.T) {
	g := NewWithT(t)
	for _, text := range []string{"env=prod,", "env in prod", "size>3", `{"matchLabels": {}}`} {
		config := annotated(runtimev1.ObjectSelectorAnnotation, text)
		g.Expect(AnnotationProblems(config)).To(ConsistOf(ContainSubstring("object-selector is malformed")), text)
		g.Expect(selects(g, config, nil)).To(BeTrue(), text)
	}
	for text, cause := range map[string]string{
		"":                              "it must be JSON",
		`{"name": "a"}`:                 "it must be JSON",
		`[{"name": "a", "timeout": 5}]`: "unknown field",
		`[{"name": "a", "failurePolicy": "fail"}]`: "failurePolicy",
		`[{"name": "a", "timeoutSeconds": 31}]`:    "timeoutSeconds",
		`[{"name": "a"}, {"name": "a.ext"}]`:       "used twice",
		`[{"failurePolicy": "Fail"}]`:              "name",
	} {
		config := annotated(runtimev1.HandlerOverridesAnnotation, text)
		g.Expect(AnnotationProblems(config)).To(ConsistOf(ContainSubstring(cause)), text)
		g.Expect(Extension(config, lenient).Handlers).To(HaveEach(HaveField("FailurePolicy", hooks.FailurePolicyFail)), text)
	}
	config := annotated(runtimev1.AuditAnnotation, "yes")
	g.Expect(AnnotationProblems(config)).To(HaveLen(1))
	g.Expect(IsAudited(config)).To(BeFalse())
}
