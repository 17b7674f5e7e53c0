package lifecycle

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

var (
	infrastructure = schema.GroupVersion{Group: "infrastructure.cluster.x-k8s.io", Version: "v1beta2"}
	controlPlanes  = schema.GroupVersion{Group: "controlplane.cluster.x-k8s.io", Version: "v1beta2"}

	mockPlaneKind = controlPlanes.WithKind("MockControlPlane")
	mockInfraKind = infrastructure.WithKind("MockCluster")
	mockPoolKind  = infrastructure.WithKind("MockMachinePool")
	mockKinds     = []schema.GroupVersionKind{mockPlaneKind, mockInfraKind, mockPoolKind}
)

const (
	providerFinalizer = "mock.cluster.x-k8s.io/teardown"
	pollQuickly       = 100 * time.Millisecond
)

func templateOf(kind schema.GroupVersionKind) schema.GroupVersionKind {
	return kind.GroupVersion().WithKind(kind.Kind + "Template")
}

func mockCRDs() []*apiextensionsv1.CustomResourceDefinition {
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, provided := range mockKinds {
		for _, kind := range []schema.GroupVersionKind{provided, templateOf(provided)} {
			plural := strings.ToLower(kind.Kind) + "s"
			crds = append(crds, &apiextensionsv1.CustomResourceDefinition{
				ObjectMeta: metav1.ObjectMeta{Name: plural + "." + kind.Group, Labels: map[string]string{"cluster.x-k8s.io/v1beta2": kind.Version, clusterctlLabel: ""}},
				Spec: apiextensionsv1.CustomResourceDefinitionSpec{
					Group: kind.Group, Scope: apiextensionsv1.NamespaceScoped,
					Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, Plural: plural},
					Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
						Name: kind.Version, Served: true, Storage: true,
						Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
						Schema: &apiextensionsv1.CustomResourceValidation{
							OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: ptr.To(true)},
						},
					}},
				},
			})
		}
	}
	return crds
}

// mocks is a provider of managed control planes and MachinePools.
// It keeps Cluster API's contract: it acts on what upstream has given an owner, and on nothing that is paused, not even its deletion.
type mocks struct {
	client     client.Client
	kubeconfig []byte
	// adopted has the namespaces in which an object of any provider ever had an owner.
	adopted sync.Map
	// stalled has the namespaces whose control planes and MachinePools make no progress for now.
	stalled sync.Map
}

func startMocks(t *testing.T, r *rig) *mocks {
	// The management cluster stands in for every workload cluster.
	p := &mocks{kubeconfig: r.KubeConfig}
	r.runControllers(t, func(mgr manager.Manager) {
		p.client = mgr.GetClient()
		for _, kind := range append([]schema.GroupVersionKind{kubeadmPlaneKind, devClusterKind}, mockKinds...) {
			controller := builder.ControllerManagedBy(mgr).For(newObject(kind, client.ObjectKey{}))
			if kind == mockPoolKind {
				// A MachinePool has the same name as its infrastructure.
				controller.Watches(&clusterv1.MachinePool{}, &handler.EnqueueRequestForObject{})
			}
			NewWithT(t).Expect(controller.Complete(
				reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
					if waits, err := p.reconcile(ctx, newObject(kind, req.NamespacedName)); waits || err != nil {
						return reconcile.Result{RequeueAfter: 5 * pollQuickly}, nil //nolint:nilerr // a backoff would only slow the tests
					}
					return reconcile.Result{}, nil
				}))).To(Succeed())
		}
	})
	return p
}

func (p *mocks) reconcile(ctx context.Context, object *unstructured.Unstructured) (waits bool, err error) {
	if err := p.client.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil || len(object.GetOwnerReferences()) == 0 {
		return false, client.IgnoreNotFound(err)
	}
	p.adopted.Store(object.GetNamespace(), true)
	if !slices.Contains(mockKinds, object.GroupVersionKind()) {
		return false, nil
	}
	cluster := &clusterv1.Cluster{}
	key := client.ObjectKey{Namespace: object.GetNamespace(), Name: object.GetLabels()[clusterv1.ClusterNameLabel]}
	if err := p.client.Get(ctx, key, cluster); err != nil {
		return true, err
	}
	if _, paused := object.GetAnnotations()[clusterv1.PausedAnnotation]; paused || ptr.Deref(cluster.Spec.Paused, false) {
		return true, p.setStatus(ctx, object, map[string]any{"pausedAtGeneration": object.GetGeneration()})
	}

	before := object.DeepCopy()
	if object.GetDeletionTimestamp() != nil {
		if controllerutil.RemoveFinalizer(object, providerFinalizer) {
			return false, p.client.Update(ctx, object)
		}
		return false, nil
	}
	controllerutil.AddFinalizer(object, providerFinalizer)
	status := map[string]any{"initialization": map[string]any{"provisioned": true}}
	_, stalled := p.stalled.Load(object.GetNamespace())
	switch object.GroupVersionKind() {
	case mockInfraKind:
		err = unstructured.SetNestedMap(object.Object, map[string]any{"host": "127.0.0.1", "port": int64(6443)}, "spec", "controlPlaneEndpoint")
	case mockPoolKind:
		if stalled {
			return true, nil
		}
		status["ready"], status["replicas"] = true, int64(1)
		err = p.runNode(ctx, object)
	case mockPlaneKind:
		if stalled {
			return true, nil
		}
		version := field(object, "spec", "version")
		status = map[string]any{
			"initialization": map[string]any{"controlPlaneInitialized": true}, "externalManagedControlPlane": true,
			"version": version, "versions": []any{map[string]any{"version": version, "replicas": int64(1)}},
		}
		if field(object, "status", "version") == "" {
			err = p.createKubeconfig(ctx, cluster, object)
		}
	}
	if err == nil && !equality.Semantic.DeepEqual(before, object) {
		err = p.client.Update(ctx, object)
	}
	if err != nil {
		return true, err
	}
	return false, p.setStatus(ctx, object, status)
}

func (p *mocks) setStatus(ctx context.Context, object *unstructured.Unstructured, fields map[string]any) error {
	before := object.DeepCopy()
	var err error
	for name, value := range fields {
		err = errors.Join(err, unstructured.SetNestedField(object.Object, value, "status", name))
	}
	if err != nil || equality.Semantic.DeepEqual(before, object) {
		return err
	}
	return p.client.Status().Update(ctx, object)
}

func (p *mocks) createKubeconfig(ctx context.Context, cluster *clusterv1.Cluster, plane *unstructured.Unstructured) error {
	return client.IgnoreAlreadyExists(p.client.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: cluster.Namespace, Name: cluster.Name + "-kubeconfig", Labels: map[string]string{clusterv1.ClusterNameLabel: cluster.Name},
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(plane, mockPlaneKind)},
		},
		Type: clusterv1.ClusterSecretType, Data: map[string][]byte{"value": p.kubeconfig},
	}))
}

// runNode gives a MachinePool one Node, at the version that the pool asks for.
func (p *mocks) runNode(ctx context.Context, infraPool *unstructured.Unstructured) error {
	pool := &clusterv1.MachinePool{}
	if err := p.client.Get(ctx, client.ObjectKeyFromObject(infraPool), pool); err != nil {
		return err
	}
	version := pool.Spec.Template.Spec.Version
	name := pool.Namespace + "-" + pool.Name + "-" + version
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       corev1.NodeSpec{ProviderID: "mock://" + name},
		Status: corev1.NodeStatus{
			NodeInfo:   corev1.NodeSystemInfo{KubeletVersion: version},
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
	if err := client.IgnoreAlreadyExists(p.client.Create(ctx, node)); err != nil {
		return err
	}
	return unstructured.SetNestedStringSlice(infraPool.Object, []string{node.Spec.ProviderID}, "spec", "providerIDList")
}

func newObject(kind schema.GroupVersionKind, key client.ObjectKey) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	object.SetNamespace(key.Namespace)
	object.SetName(key.Name)
	return object
}

func field(object *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(object.Object, path...)
	return value
}
