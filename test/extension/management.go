package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/clientcmd"
)

// management reads from the management cluster. It has no cache, because a stale ConfigMap could let a blocked Cluster pass.
// It is nil without --configmap.
type management struct {
	core            *typedcorev1.CoreV1Client
	metadata        metadata.Interface
	namespace, name string
}

func connect(kubeconfig, kubeContext, configMap string) (*management, error) {
	if configMap == "" {
		return nil, nil
	}
	namespace, name, _ := strings.Cut(configMap, "/")
	if len(validation.IsDNS1123Label(namespace)) > 0 || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil, fmt.Errorf("--configmap %q is not NAMESPACE/NAME", configMap)
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: kubeContext}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: pass --kubeconfig or set KUBECONFIG")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.QPS = -1 // Callers limit their own rate, and throttling here would use up their timeout.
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
	// A 404 from a proxy does not mean that the ConfigMap is missing.
	if apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) {
		return &corev1.ConfigMap{}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading ConfigMap %s/%s: %w", m.namespace, m.name, err)
	}
	return configMap, nil
}
