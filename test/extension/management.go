package main

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
)

// management reads the management cluster, live: a cache would let a Cluster pass a gate that was just closed.
// It is nil without --configmap.
type management struct {
	core            *typedcorev1.CoreV1Client
	metadata        metadata.Interface
	namespace, name string
}

func connect(kubeconfig *cli.Kubeconfig, configMap string) (*management, error) {
	if configMap == "" {
		return nil, nil
	}
	namespace, name, _ := strings.Cut(configMap, "/")
	if len(validation.IsDNS1123Label(namespace)) > 0 || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil, cli.Usagef("--configmap %q is not NAMESPACE/NAME", configMap)
	}
	config, err := kubeconfig.Load()
	if err != nil {
		return nil, err
	}
	config.QPS = -1 // callers set the pace, and waiting here would only use up their timeout
	core, err := typedcorev1.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	metadataClient, err := metadata.NewForConfig(config)
	return &management{core: core, metadata: metadataClient, namespace: namespace, name: name}, err
}

func (m *management) configMap(ctx context.Context) (*corev1.ConfigMap, error) {
	if m == nil {
		return &corev1.ConfigMap{}, nil
	}
	configMap, err := m.core.ConfigMaps(m.namespace).Get(ctx, m.name, metav1.GetOptions{})
	// A 404 from something that is not an API server says nothing about the ConfigMap.
	if apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) {
		return &corev1.ConfigMap{}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading ConfigMap %s/%s: %w", m.namespace, m.name, err)
	}
	return configMap, nil
}
