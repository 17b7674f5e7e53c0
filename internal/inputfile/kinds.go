package inputfile

import (
	"io"
	"strings"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
)

// Cluster returns the file's one Cluster as hooks get it: without status, managed fields or the last-applied annotation.
func Cluster(path string, stdin io.Reader) (*clusterv1.Cluster, error) {
	object, err := One(path, stdin, clusterv1.GroupVersion.WithKind("Cluster").GroupKind())
	if err != nil {
		return nil, err
	}
	if want := clusterv1.GroupVersion.String(); object.APIVersion != want {
		return nil, object.Errorf("its apiVersion is %q, and hooks get %s, whose fields differ: export it with kubectl get clusters.v1beta2.cluster.x-k8s.io -o yaml", object.APIVersion, want)
	}
	cluster := &clusterv1.Cluster{}
	if err := object.Decode(cluster); err != nil {
		return nil, err
	}
	if cluster.Name == "" {
		return nil, object.Errorf("it has no metadata.name")
	}
	if cluster.Namespace == "" {
		cluster.Namespace = corev1.NamespaceDefault
	}
	cluster.ManagedFields = nil
	delete(cluster.Annotations, corev1.LastAppliedConfigAnnotation)
	return cluster, nil
}

// ExtensionConfig returns the file's one ExtensionConfig, without status. Both versions have one schema.
func ExtensionConfig(path string, stdin io.Reader) (*runtimev1.ExtensionConfig, error) {
	object, err := One(path, stdin, runtimev1.GroupVersion.WithKind("ExtensionConfig").GroupKind())
	if err != nil {
		return nil, err
	}
	if want := runtimev1.GroupVersion; object.APIVersion != want.String() && object.APIVersion != want.Group+"/v1alpha1" {
		return nil, object.Errorf("its apiVersion is %q: use %s", object.APIVersion, want)
	}
	config := &runtimev1.ExtensionConfig{}
	if err := object.Decode(config); err != nil {
		return nil, err
	}
	switch client := config.Spec.ClientConfig; {
	case strings.TrimSpace(config.Name) == "":
		return nil, object.Errorf("it has no metadata.name")
	case (client.URL == "") == (client.Service == nil):
		return nil, object.Errorf("spec.clientConfig needs exactly one of url and service")
	case client.Service != nil && (client.Service.Name == "" || client.Service.Namespace == ""):
		return nil, object.Errorf("spec.clientConfig.service needs a name and a namespace")
	}
	return config, nil
}
