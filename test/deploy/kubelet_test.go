package deploy

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// pod is a Pod of the API server, running in a container with a loopback address of its own.
type pod struct {
	*corev1.Pod
	*container
	ip string
}

// podsOf waits for kube-controller-manager to create the two replicas in a namespace.
func (c *cluster) podsOf(t *testing.T, namespace string) []corev1.Pod {
	t.Helper()
	pods := &corev1.PodList{}
	NewWithT(t).Eventually(func() ([]corev1.Pod, error) {
		err := c.Client.List(t.Context(), pods, client.InNamespace(namespace))
		return pods.Items, err
	}).Should(HaveLen(2))
	return pods.Items
}

// runPods starts the Pods of a namespace and waits until they pass their probes.
func (c *cluster) runPods(t *testing.T, namespace string) []*pod {
	t.Helper()
	g := NewWithT(t)
	var pods []*pod
	for _, object := range c.podsOf(t, namespace) {
		pods = append(pods, c.startPod(t, &object))
	}
	for _, p := range pods {
		g.Eventually(p.probe).WithArguments(p.Spec.Containers[0].ReadinessProbe).Should(Equal(http.StatusOK))
		g.Expect(p.probe(p.Spec.Containers[0].LivenessProbe)).To(Equal(http.StatusOK))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pods = append(c.pods, pods...)
	return pods
}

// startPod runs the Pod's own image, arguments, environment and volumes. It changes only where the program listens and dials.
func (c *cluster) startPod(t *testing.T, object *corev1.Pod) *pod {
	t.Helper()
	g := NewWithT(t)
	p := &pod{Pod: object, ip: fmt.Sprintf("127.%d.%d.%d", 1+rand.IntN(250), rand.IntN(250), 1+rand.IntN(250))}
	spec := object.Spec.Containers[0]
	g.Expect(spec.Command).To(BeEmpty())
	g.Expect(c.images).To(HaveKey(spec.Image))

	apiServer, err := url.Parse(c.Config.Host)
	g.Expect(err).NotTo(HaveOccurred())
	env := map[string]string{"KUBERNETES_SERVICE_HOST": apiServer.Hostname(), "KUBERNETES_SERVICE_PORT": apiServer.Port()}
	rewrites := []string{"--addr=:", "--addr=" + p.ip + ":"}
	for _, variable := range spec.Env {
		g.Expect(variable).To(HaveField("ValueFrom.FieldRef.FieldPath", "metadata.namespace"))
		env[variable.Name] = object.Namespace
		rewrites = append(rewrites, "$("+variable.Name+")", object.Namespace)
	}
	var args []string
	for _, arg := range spec.Args {
		args = append(args, strings.NewReplacer(rewrites...).Replace(arg))
	}
	if spec.Name == "manager" {
		args = slices.Concat(args, c.resolve, []string{"--webhook-host=" + p.ip, "--health-addr=" + p.ip + ":9440", "--diagnostics-address=" + p.ip + ":8443"})
	} else {
		g.Expect(args).To(ContainElement(HavePrefix("--addr=" + p.ip)))
	}

	mounts := map[string]string{}
	for _, mount := range spec.VolumeMounts {
		volume := object.Spec.Volumes[slices.IndexFunc(object.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		if volume.Secret != nil {
			mounts[mount.MountPath] = c.mountSecret(t, client.ObjectKey{Namespace: object.Namespace, Name: volume.Secret.SecretName})
		} else {
			g.Expect(volume.Name).To(HavePrefix("kube-api-access"))
			mounts[mount.MountPath] = c.mountToken(t, object)
		}
	}
	p.container = c.images[spec.Image].start(c.t, mounts, env, args...)
	return p
}

func (c *cluster) mountToken(t *testing.T, object *corev1.Pod) string {
	t.Helper()
	g := NewWithT(t)
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: object.Namespace, Name: object.Spec.ServiceAccountName}}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		BoundObjectRef: &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: object.Name, UID: object.UID},
	}}
	g.Expect(c.Client.SubResource("token").Create(t.Context(), account, request)).To(Succeed())
	dir := c.t.TempDir()
	g.Expect(project(dir, map[string][]byte{
		"token": []byte(request.Status.Token), "ca.crt": c.Config.CAData, "namespace": []byte(object.Namespace),
	})).To(Succeed())
	return dir
}

// mountSecret waits for a Secret, and keeps a folder in step with it.
func (c *cluster) mountSecret(t *testing.T, key client.ObjectKey) string {
	t.Helper()
	dir, projected := c.t.TempDir(), ""
	sync := func(ctx context.Context) error {
		secret := &corev1.Secret{}
		if err := c.Client.Get(ctx, key, secret); err != nil || secret.ResourceVersion == projected {
			return err
		}
		projected = secret.ResourceVersion
		return project(dir, secret.Data)
	}
	NewWithT(t).Eventually(sync).WithContext(t.Context()).WithTimeout(3 * time.Minute).Should(Succeed())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		// While the Secret is gone, the kubelet leaves the files as they are.
		wait.UntilWithContext(c.t.Context(), func(ctx context.Context) { _ = sync(ctx) }, 500*time.Millisecond)
	}()
	c.t.Cleanup(func() { <-stopped })
	return dir
}

// project changes all files at once by swapping one link, as the kubelet does.
func project(dir string, files map[string][]byte) error {
	generation, err := os.MkdirTemp(dir, "..generation")
	if err != nil {
		return err
	}
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(generation, name), content, 0o644))
	}
	next := filepath.Join(dir, "..next")
	err = errors.Join(err, os.Symlink(filepath.Base(generation), next), os.Rename(next, filepath.Join(dir, "..data")))
	for name := range maps.Keys(files) {
		if linkErr := os.Symlink(filepath.Join("..data", name), filepath.Join(dir, name)); !errors.Is(linkErr, os.ErrExist) {
			err = errors.Join(err, linkErr)
		}
	}
	return err
}

// address resolves a port's name or number.
func (p *pod) address(port intstr.IntOrString) string {
	for _, named := range p.Spec.Containers[0].Ports {
		if named.Name == port.StrVal {
			port = intstr.FromInt32(named.ContainerPort)
			break
		}
	}
	return net.JoinHostPort(p.ip, port.String())
}

// trustingClient checks no certificate, like the kubelet's probes and the ServiceMonitor.
var trustingClient = &http.Client{
	Timeout:   time.Minute,
	Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}},
}

func (p *pod) probe(probe *corev1.Probe) (int, error) {
	if !p.running() {
		return 0, StopTrying("the container ended")
	}
	get := probe.HTTPGet
	response, err := trustingClient.Get(strings.ToLower(string(get.Scheme)) + "://" + p.address(get.Port) + get.Path)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

func (p *pod) running() bool {
	select {
	case <-p.Done():
		return false
	default:
		return true
	}
}
