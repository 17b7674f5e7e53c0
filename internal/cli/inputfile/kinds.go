package inputfile

import (
	"io"
	"strings"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/kube/oldcluster"
)

// Cluster returns the file's one Cluster as hooks get it: at v1beta2, and without status, managed fields or the last-applied annotation.
func Cluster(path string, stdin io.Reader) (*clusterv1.Cluster, error) {
	objects, err := Objects(path, stdin)
	if err != nil {
		return nil, err
	}
	return ClusterAmong(path, objects)
}

// ClusterAmong is Cluster for a file that has been read.
func ClusterAmong(path string, objects []Object) (*clusterv1.Cluster, error) {
	object, err := OneAmong(path, objects, clusterv1.GroupVersion.WithKind("Cluster").GroupKind())
	if err != nil {
		return nil, err
	}
	if want := clusterv1.GroupVersion.String(); object.APIVersion != want && object.APIVersion != oldcluster.APIVersion {
		return nil, object.Errorf("its apiVersion is %q: use %s or %s", object.APIVersion, want, oldcluster.APIVersion)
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
	return new(hooksv1.ClusterForRequest(cluster)), nil
}

// ExtensionConfig returns the file's one ExtensionConfig, without status. Both versions have one schema.
func ExtensionConfig(path string, stdin io.Reader) (*runtimev1.ExtensionConfig, error) {
	object, err := One(path, stdin, runtimev1.GroupVersion.WithKind("ExtensionConfig").GroupKind())
	if err != nil {
		return nil, err
	}
	return object.ExtensionConfig()
}

// ExtensionConfig decodes an object of that kind.
func (o Object) ExtensionConfig() (*runtimev1.ExtensionConfig, error) {
	if want := runtimev1.GroupVersion; o.APIVersion != want.String() && o.APIVersion != want.Group+"/v1alpha1" {
		return nil, o.Errorf("its apiVersion is %q: use %s", o.APIVersion, want)
	}
	config := &runtimev1.ExtensionConfig{}
	if err := o.Decode(config); err != nil {
		return nil, err
	}
	switch client := config.Spec.ClientConfig; {
	case strings.TrimSpace(config.Name) == "":
		return nil, o.Errorf("it has no metadata.name")
	case (client.URL == "") == (client.Service == nil):
		return nil, o.Errorf("spec.clientConfig needs exactly one of url and service")
	case client.Service != nil && (client.Service.Name == "" || client.Service.Namespace == ""):
		return nil, o.Errorf("spec.clientConfig.service needs a name and a namespace")
	}
	return config, nil
}
