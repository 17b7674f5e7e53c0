package policy

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/internal/testing/policyrig"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
)

func tenClustersAndAQuota(_ *testing.T, s *policyrig.Site) {
	s.CreateExample("quota.yaml")
	// The names fall while the time rises, and each Cluster asks as soon as it exists. That is the worst order for the example.
	var arrivals sync.WaitGroup
	clusters, answers := make([]*clusterv1.Cluster, 10), make([]string, 10)
	for i := range clusters {
		clusters[i] = s.CreateCluster(fmt.Sprintf("c%d", 9-i))
		arrivals.Go(func() {
			s.Eventually(func() (_ string, err error) {
				answers[i], err = s.Ask(beforeCreate, clusters[i])()
				return answers[i], err
			}).WithPolling(slowPoll).Should(Or(Equal(passed), HaveSuffix("already has three Clusters")))
		})
	}
	arrivals.Wait()
	s.Expect(slices.DeleteFunc(slices.Clone(answers), func(a string) bool { return a != passed })).To(HaveLen(3))

	s.Delete(clusters[slices.Index(answers, passed)])
	var next []string
	for i, cluster := range clusters {
		if answers[i] != passed {
			answer, err := s.Ask(beforeCreate, cluster)()
			s.Expect(err).NotTo(HaveOccurred())
			next = append(next, answer)
		}
	}
	s.Expect(slices.DeleteFunc(next, func(a string) bool { return strings.HasSuffix(a, "already has three Clusters") })).To(HaveLen(1))
}

func oneDrainAtATime(t *testing.T, s *policyrig.Site) {
	policy, cluster := s.CreateExample("one-drain-at-a-time.yaml"), s.CreateCluster("prod")
	policy.Spec.Steps[0].Check.For, policy.Spec.Steps[1].Window.Duration = "1s", "48h"
	s.Patch(policy, `{"spec":{"steps":`+toJSON(s, policy.Spec.Steps)+`}}`)
	drain := func(name string) (*clusterv1.Machine, func() (string, error)) {
		machine := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: name, Finalizers: []string{"example.com/drain"}}}
		machine.Spec.ClusterName = cluster.Name
		s.Create(machine)
		s.Delete(machine)
		s.Patch(machine, `{}`)
		request := policyrig.NewRequest("BeforeMachineDrain", cluster)
		request.Machine, request.Cause = machine.DeepCopy(), "Other"
		return machine, func() (string, error) {
			answer, err := s.Rig.Call(t.Context(), "BeforeMachineDrain", request)
			return answer.String(), err
		}
	}
	first, askFirst := drain("a")
	_, askSecond := drain("b")
	s.Eventually(askFirst).Should(Equal(passed))
	s.Expect(askSecond()).To(ContainSubstring("another Machine of this Cluster was deleted first"))
	s.Patch(first, `{"metadata":{"finalizers":null}}`)
	s.Eventually(askSecond).Should(Equal(passed))
	s.Expect(s.Runs()).To(ConsistOf(HaveField("Spec.Machine.Name", "a"), HaveField("Spec.Machine.Name", "b")))
}

func errorsNeverPass(_ *testing.T, s *policyrig.Site) {
	policy := s.CreatePolicy(`hooks: [BeforeClusterCreate], steps: [{name: a, check: {expression: "true"}}]`)
	ask := s.Ask(beforeCreate, s.CreateCluster("prod"))
	s.Eventually(ask).Should(Equal(passed))
	for check, want := range map[string]string{
		`"expression":"cluster.metadata.labels.owner == 'a'"`:                                  "the expression failed: no such key: labels",
		`"expression":"true","objects":{"apiVersion":"v1","kind":"Secret","allowEmpty":true}`:  "has no permission to list secrets: grant it in a ClusterRole labelled",
		`"expression":"true","objects":{"apiVersion":"a.b/v1","kind":"Foo","allowEmpty":true}`: "does not serve this kind",
		`"expression":"true","objects":{"apiVersion":"v1","kind":"Pod","in":"Workload"}`:       "has no permission to read Secret " + s.Namespace + "/prod-kubeconfig",
	} {
		s.Patch(policy, `{"spec":{"steps":[{"name":"a","check":{`+check+`}}]}}`)
		s.Expect(ask()).To(HavePrefix("PolicyError"))
		s.Eventually(ask).Should(And(HavePrefix("PolicyError"), ContainSubstring(want)))
	}
}

func kubeconfigFor(s *policyrig.Site, server string, ca []byte, user *clientcmdapi.AuthInfo) []byte {
	kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:  map[string]*clientcmdapi.Cluster{"a": {Server: server, CertificateAuthorityData: ca}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"a": user}, Contexts: map[string]*clientcmdapi.Context{"a": {Cluster: "a", AuthInfo: "a"}}, CurrentContext: "a",
	})
	s.Expect(err).NotTo(HaveOccurred())
	return kubeconfig
}

func unsafeKubeconfigs(t *testing.T, s *policyrig.Site) {
	s.Bind("kubeconfigs")
	s.CreatePolicy(`hooks: [BeforeClusterDelete], steps: [{name: a, check: {expression: "true", objects: {in: Workload, apiVersion: v1, kind: Pod, allowEmpty: true}}}]`)
	ask := s.Ask(beforeDelete, s.CreateCluster("prod"))
	s.Eventually(ask).Should(ContainSubstring("there is no Secret"))

	leaf, marker := testpki.Leaf(t), filepath.Join(t.TempDir(), "ran")
	endless := testpki.Serve(t, leaf, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for chunk := make([]byte, 1<<20); ; {
			if _, err := w.Write(chunk); err != nil {
				return
			}
		}
	}))
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "prod-kubeconfig"}}
	s.Create(secret)
	for want, user := range map[string]*clientcmdapi.AuthInfo{
		"it names a program":     {Exec: &clientcmdapi.ExecConfig{Command: "touch", Args: []string{marker}, APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: "Never"}},
		"it names a plugin":      {AuthProvider: &clientcmdapi.AuthProviderConfig{Name: "oidc"}},
		"it names a file":        {TokenFile: marker},
		"are larger than 16 MiB": {Token: "a"},
	} {
		s.Patch(secret, `{"data":{"value":`+toJSON(s, kubeconfigFor(s, endless.URL, leaf.CA, user))+`}}`)
		s.Eventually(ask).Should(And(HavePrefix("PolicyError"), ContainSubstring(want)))
	}
	_, err := os.Stat(marker)
	s.Expect(err).To(MatchError(os.ErrNotExist))
}

func checksBetweenCalls(_ *testing.T, s *policyrig.Site) {
	s.CreatePolicy(`hooks: [BeforeClusterCreate], steps: [{name: a, check: {expression: "!has(cluster.metadata.labels)", for: 24h}}]`)
	cluster := s.CreateCluster("prod")
	s.Eventually(s.Ask(beforeCreate, cluster)).Should(ContainSubstring("must stay true for 24h"))
	// Any change to a run has the leader look at it, as it otherwise does every minute.
	hasClock := func(labels, touch string) func() bool {
		s.Patch(cluster, `{"metadata":{"labels":`+labels+`}}`)
		s.Patch(s.Run(), `{"metadata":{"labels":{"touch":"`+touch+`"}}}`)
		return func() bool { return !s.Run().Status.Steps[0].TrueSince.IsZero() }
	}
	s.Eventually(hasClock(`{"broken":"yes"}`, "a")).Should(BeFalse())
	s.Eventually(hasClock(`null`, "b")).Should(BeTrue())
}
