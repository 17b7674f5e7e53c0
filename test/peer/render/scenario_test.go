package render

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// scenario gives the same objects to upstream's manager, in a namespace of their own, and to runtime-sdk.
type scenario struct {
	*rig
	*WithT
	t         *testing.T
	namespace string
}

var scenarios atomic.Int32

func (r *rig) scenario(t *testing.T, name string, run func(*scenario)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		s := &scenario{rig: r, WithT: NewWithT(t), t: t, namespace: fmt.Sprintf("space-%04d", scenarios.Add(1))}
		s.Expect(r.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}})).To(Succeed())
		// A deleted Cluster costs the manager no more time.
		defer func() { _ = r.Client.DeleteAllOf(t.Context(), &clusterv1.Cluster{}, client.InNamespace(s.namespace)) }()
		run(s)
	})
}

// prepare returns copies of the objects for this namespace, in the order in which they have to be created.
func (s *scenario) prepare(objects []*object) []*object {
	var prepared []*object
	for _, o := range objects {
		o = o.DeepCopy()
		o.SetNamespace(s.namespace)
		if rank(o) > 0 {
			labels := map[string]string{clusterv1.WatchLabel: watchFilter}
			for key, value := range o.GetLabels() {
				labels[key] = value
			}
			o.SetLabels(labels)
		}
		prepared = append(prepared, o)
	}
	slices.SortStableFunc(prepared, func(a, b *object) int { return rank(a) - rank(b) })
	return prepared
}

func rank(o *object) int { return 1 + slices.Index([]string{"ClusterClass", "Cluster"}, o.GetKind()) }

// create gives objects to upstream. It returns the first refusal of a webhook, or of the ClusterClass's controller.
func (s *scenario) create(objects []*object) error {
	for _, o := range s.prepare(objects) {
		if err := s.Client.Create(s.t.Context(), o, client.FieldValidation("Strict")); err != nil {
			return err
		}
		if o.GetKind() != "ClusterClass" {
			continue
		}
		var ready *metav1.Condition
		s.Eventually(func(g Gomega) {
			class := &clusterv1.ClusterClass{}
			g.Expect(s.Client.Get(s.t.Context(), client.ObjectKeyFromObject(o), class)).To(Succeed())
			ready = meta.FindStatusCondition(class.Status.Conditions, clusterv1.ClusterClassVariablesReadyCondition)
			g.Expect(ready).To(And(Not(BeNil()), HaveField("ObservedGeneration", class.Generation)))
		}).Should(Succeed())
		if ready.Status != metav1.ConditionTrue {
			return fmt.Errorf("%s", ready.Message)
		}
	}
	return nil
}

func (s *scenario) cluster() *clusterv1.Cluster {
	var clusters clusterv1.ClusterList
	s.Expect(s.Client.List(s.t.Context(), &clusters, client.InNamespace(s.namespace))).To(Succeed())
	s.Expect(clusters.Items).To(HaveLen(1))
	return &clusters.Items[0]
}

// topologyProblem returns why upstream has not reconciled the Cluster's topology, or "".
func (s *scenario) topologyProblem() string {
	if c := meta.FindStatusCondition(s.cluster().Status.Conditions, clusterv1.ClusterTopologyReconciledCondition); c != nil && c.Status == metav1.ConditionFalse {
		return c.Reason + ": " + c.Message
	}
	return ""
}

// report is the JSON that render prints, with or without --compare.
type report struct {
	Objects []struct {
		Object *object `json:"object"`
	} `json:"objects"`
	Machines []struct {
		Group          struct{ Kind, Name string }
		Effect, Reason string
	} `json:"machines"`
}

// render runs runtime-sdk, and returns its report and what it printed to standard error.
func (s *scenario) render(objects []*object, flags ...string) (r report, problem string) {
	cmd := exec.Command(s.binary, append([]string{"render", "-o", "json", "--cluster", writeJSON(s, s.prepare(objects)),
		"--class", writeJSON(s, providerCRDs()), "-f", "-"}, flags...)...)
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(s.extension.configs), &stderr
	if output, _ := cmd.Output(); len(output) > 0 {
		s.Expect(json.Unmarshal(output, &r)).To(Succeed())
	}
	return r, stderr.String()
}

func writeJSON[T any](s *scenario, content T) string {
	path := filepath.Join(s.t.TempDir(), "objects.json")
	s.Expect(os.WriteFile(path, []byte(encode(content)), 0o600)).To(Succeed())
	return path
}

func encode[T any](value T) string {
	data, _ := json.Marshal(value) // the tests' values always encode
	return string(data)
}
