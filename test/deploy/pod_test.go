package deploy

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// pod is a Pod with one container that the kubelet has started.
type pod struct{ *corev1.Pod }

// readyPods waits until the Deployment in a namespace is rolled out, and returns its two Pods.
func (c *cluster) readyPods(t *testing.T, namespace string) []*pod {
	t.Helper()
	var pods []*pod
	NewWithT(t).Eventually(func(g Gomega) {
		deployments, list := &appsv1.DeploymentList{}, &corev1.PodList{}
		g.Expect(c.Client.List(t.Context(), deployments, client.InNamespace(namespace))).To(Succeed())
		g.Expect(deployments.Items).To(HaveLen(1))
		g.Expect(deployments.Items[0].Status).To(And(HaveField("ObservedGeneration", deployments.Items[0].Generation),
			HaveField("Replicas", int32(2)), HaveField("UpdatedReplicas", int32(2)), HaveField("ReadyReplicas", int32(2))))
		g.Expect(c.Client.List(t.Context(), list, client.InNamespace(namespace))).To(Succeed())
		pods = nil
		for _, object := range list.Items {
			if p := (&pod{&object}); p.DeletionTimestamp == nil {
				g.Expect(p.Status.ContainerStatuses).To(ConsistOf(HaveField("Ready", true)))
				g.Expect(p.probe(p.Spec.Containers[0].LivenessProbe)).To(Equal(http.StatusOK))
				pods = append(pods, p)
			}
		}
		g.Expect(pods).To(HaveLen(2))
	}).Should(Succeed())
	return pods
}

// runPod creates a Pod, and waits until its container has started.
func (c *cluster) runPod(t *testing.T, manifest string) *pod {
	t.Helper()
	g, p := NewWithT(t), &pod{find[corev1.Pod](t, manifest, "Pod")}
	g.Eventually(func() error { return c.Client.Create(t.Context(), p.Pod) }).Should(Succeed(), "the namespace's ServiceAccount takes a moment")
	g.Eventually(func() (corev1.PodStatus, error) {
		err := c.Client.Get(t.Context(), client.ObjectKeyFromObject(p), p.Pod)
		return p.Status, err
	}).Should(HaveField("Phase", Not(Equal(corev1.PodPending))))
	return p
}

// deletePod starts a graceful deletion. A finalizer keeps the Pod's status until the test ends.
func (c *cluster) deletePod(t *testing.T, p *pod) {
	t.Helper()
	setFinalizers := func(list string) {
		patch := client.RawPatch("application/merge-patch+json", []byte(`{"metadata": {"finalizers": `+list+`}}`))
		NewWithT(t).Expect(c.Client.Patch(c.t.Context(), p.DeepCopy(), patch)).To(Succeed())
	}
	setFinalizers(`["example.com/test"]`)
	t.Cleanup(func() { setFinalizers("[]") })
	NewWithT(t).Expect(c.Client.Delete(t.Context(), p.Pod)).To(Succeed())
}

func (c *cluster) expectExitZero(t *testing.T, p *pod) {
	t.Helper()
	g, exitCode := NewWithT(t), c.field(p.Namespace, "pod/"+p.Name, ".status.containerStatuses[0].state.terminated.exitCode")
	g.Eventually(exitCode).ShouldNot(BeEmpty())
	g.Expect(exitCode()).To(Equal("0"), p.logs())
}

// logs returns what the container has printed, also before a restart.
func (p *pod) logs() string {
	var all []byte
	paths, _ := filepath.Glob(fmt.Sprintf("/var/log/pods/%s_%s_%s/*/*.log", p.Namespace, p.Name, p.UID)) // the pattern is valid
	for _, path := range paths {
		content, _ := os.ReadFile(path) // the kubelet may have just removed it
		all = append(all, content...)
	}
	return string(all)
}

// pid returns the ID of the container's process, as the node sees it.
func (p *pod) pid(t *testing.T) int {
	t.Helper()
	id := strings.TrimPrefix(p.Status.ContainerStatuses[0].ContainerID, "containerd://")
	pid, err := strconv.Atoi(readFile(t, "/run/containerd/io.containerd.runtime.v2.task/k8s.io/"+id+"/init.pid"))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return pid
}

// stop signals the container's process, and waits until it has ended.
func (p *pod) stop(t *testing.T, signal syscall.Signal) {
	t.Helper()
	g, pid := NewWithT(t), p.pid(t)
	g.Expect(syscall.Kill(pid, signal)).To(Succeed())
	g.Eventually(syscall.Kill).WithArguments(pid, syscall.Signal(0)).WithPolling(10 * time.Millisecond).Should(MatchError(syscall.ESRCH))
}

// address resolves a port's name or number.
func (p *pod) address(port intstr.IntOrString) string {
	ports := p.Spec.Containers[0].Ports
	if i := slices.IndexFunc(ports, func(named corev1.ContainerPort) bool { return named.Name == port.StrVal }); i >= 0 {
		port = intstr.FromInt32(ports[i].ContainerPort)
	}
	return net.JoinHostPort(p.Status.PodIP, port.String())
}

// trustingClient does not verify certificates, like the kubelet's probes and the ServiceMonitor.
var trustingClient = &http.Client{
	Timeout:   time.Minute,
	Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}},
}

func (p *pod) probe(probe *corev1.Probe) (int, error) {
	get := probe.HTTPGet
	response, err := trustingClient.Get(strings.ToLower(string(get.Scheme)) + "://" + p.address(get.Port) + get.Path)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

// describePods logs why Pods may not be running, and the end of what they printed.
func (c *cluster) describePods(t *testing.T) {
	for _, args := range [][]string{{"pods", "-o", "wide"}, {"events", "--field-selector=type=Warning,reason!=MissingClusterDNS"}} {
		printed, _ := output(command("kubectl", append([]string{"--kubeconfig", c.Kubeconfig, "get", "--all-namespaces"}, args...)...))
		t.Log("\n" + printed)
	}
	paths, _ := filepath.Glob("/var/log/pods/*/*/*.log")
	for _, path := range paths {
		if content, _ := os.ReadFile(path); len(content) > 0 {
			t.Logf("%s ends with:\n%s", path, content[max(0, len(content)-4096):])
		}
	}
}
