package deploy

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const optInLabel = "sdk.runtime.cluster.x-k8s.io/lifecycle-hooks"

func (c *cluster) podsOf(g Gomega, namespace, name string) []*pod {
	list := &corev1.PodList{}
	g.Expect(c.Client.List(c.t.Context(), list, client.InNamespace(namespace), client.MatchingLabels{"app.kubernetes.io/name": name})).To(Succeed())
	var pods []*pod
	for i := range list.Items {
		pods = append(pods, &pod{&list.Items[i]})
	}
	return pods
}

// holdThree leaves the Clusters creating, upgrading and deleting at their holds.
func (c *cluster) holdThree(t *testing.T) {
	t.Helper()
	c.apply(t, fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: test-extension}, data: {
  creating.BeforeClusterCreate: %[2]s, upgrading.BeforeClusterUpgrade: %[2]s, deleting.BeforeClusterDelete: %[2]s}}`,
		extensionNamespace, `"{retryAfterSeconds: 2, message: still held}"`))
	for _, name := range []string{"creating", "upgrading", "deleting"} {
		c.apply(t, workloadManifest(name))
	}
	c.expectUnpaused(t, "upgrading")
	c.expectUnpaused(t, "deleting")
	for _, args := range [][]string{
		{"patch", "cluster/upgrading", "--subresource=status", "--type=merge", "--patch", `{"status": {"initialization": {"controlPlaneInitialized": true}}}`},
		{"patch", "mockcontrolplane/upgrading", "--type=merge", "--patch", `{"spec": {"version": "v1.34.0"}}`},
		{"delete", "cluster/deleting", "--wait=false"},
	} {
		c.kubectl(t, "", append(args, "--namespace", workloads)...)
	}
	for _, name := range []string{"creating", "upgrading", "deleting"} {
		c.expectHeld(t, name, "still held")
	}
}

// finishThree lets the hooks of holdThree pass, and removes its Clusters.
func (c *cluster) finishThree(t *testing.T) {
	t.Helper()
	g := NewWithT(t)
	g.Expect(c.openGates(t.Context())).To(BeEmpty())
	c.answer(t, "other", "BeforeClusterCreate")
	c.expectUnpaused(t, "creating")
	g.Eventually(c.field(workloads, "mockcontrolplane/upgrading", ".metadata.annotations")).ShouldNot(ContainSubstring(clusterv1.PausedAnnotation))
	g.Eventually(c.Kubectl).WithArguments(t.Context(), "", "get", "--namespace", workloads, "cluster/deleting", "--ignore-not-found").Should(BeEmpty())
	c.kubectl(t, "", "delete", "--namespace", workloads, "--timeout=3m", "cluster/creating", "cluster/upgrading")
}

// keepingGatesShut keeps trying to get past the gates of holdThree while change runs.
func (c *cluster) keepingGatesShut(t *testing.T, change func()) {
	t.Helper()
	var (
		probing sync.WaitGroup
		open    error
		rounds  int
	)
	ctx, stop := context.WithCancel(t.Context())
	defer probing.Wait()
	defer stop()
	probing.Go(func() {
		// The gap that clusterctl would leave lasts about half a second.
		_ = wait.PollUntilContextCancel(ctx, 150*time.Millisecond, true, func(context.Context) (bool, error) {
			if gates := c.openGates(t.Context()); len(gates) > 0 {
				open = errors.New(time.Now().Format(time.StampMilli) + ": " + strings.Join(gates, "; "))
			}
			rounds++
			return open != nil, nil
		})
	})
	change()
	stop()
	probing.Wait()
	NewWithT(t).Expect(open).NotTo(HaveOccurred())
	t.Logf("Every gate was shut in %d rounds", rounds)
}

// openGates describes each gate that a Cluster has passed, or could pass now. A request that fails has passed none.
func (c *cluster) openGates(ctx context.Context) []string {
	var open []string
	report := func(passed bool, what string) {
		if passed {
			open = append(open, what)
		}
	}
	key := func(name string) client.ObjectKey { return client.ObjectKey{Namespace: workloads, Name: name} }
	controlPlane := func(name string) *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "controlplane.cluster.x-k8s.io/v1beta2", "kind": "MockControlPlane", "metadata": map[string]any{"namespace": workloads, "name": name},
		}}
	}

	fresh := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: workloads, Name: "probe"}}
	fresh.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{APIGroup: "controlplane.cluster.x-k8s.io", Kind: "MockControlPlane", Name: "probe"}
	report(c.Client.Create(ctx, fresh, client.DryRunAll) == nil && !ptr.Deref(fresh.Spec.Paused, false), "a new Cluster is not paused")
	report(c.Client.Delete(ctx, controlPlane("deleting"), client.DryRunAll) == nil, "the control plane of a held Cluster can be deleted")

	creating, upgrading := &clusterv1.Cluster{}, controlPlane("upgrading")
	report(c.Client.Get(ctx, key("creating"), creating) == nil && !ptr.Deref(creating.Spec.Paused, false), "the creation was released")
	report(c.Client.Get(ctx, key("upgrading"), upgrading) == nil && upgrading.GetAnnotations()[clusterv1.PausedAnnotation] == "", "the upgrade was released")
	for _, deleting := range []client.Object{&clusterv1.Cluster{}, controlPlane("deleting")} {
		err := c.Client.Get(ctx, key("deleting"), deleting)
		report(err != nil && client.IgnoreNotFound(err) == nil, "the deletion was released")
	}
	return open
}
