package lookup

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
)

// maxKubeconfigBytes is about ten times the size of a kubeconfig with a client certificate.
const maxKubeconfigBytes = 64 << 10

// Kubeconfig returns the current context of a workload cluster's kubeconfig, from the Secret that Cluster API defines.
// A tenant can write that Secret, so a kubeconfig that would run a program or read a file is refused.
func (o *Objects) Kubeconfig(ctx context.Context, cluster policyv1.ObjectReference) (*clientcmdapi.Config, error) {
	key, secret := client.ObjectKey{Namespace: cluster.Namespace, Name: cluster.Name + "-kubeconfig"}, &corev1.Secret{}
	switch err := o.Client.Get(ctx, key, secret); {
	case apierrors.IsForbidden(err):
		return nil, fmt.Errorf("the policy extension has no permission to read Secret %s: bind the ClusterRole runtime-sdk-policy-kubeconfigs", key)
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("there is no Secret %s", key)
	case err != nil:
		return nil, stable(ctx, err)
	}
	kubeconfig, err := parseKubeconfig(secret.Data["value"])
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig in Secret %s is refused: %w", key, err)
	}
	return kubeconfig, nil
}

func parseKubeconfig(content []byte) (*clientcmdapi.Config, error) {
	if len(content) > maxKubeconfigBytes {
		return nil, fmt.Errorf("it is larger than %d KiB", maxKubeconfigBytes>>10)
	}
	kubeconfig, err := clientcmd.Load(content)
	// The errors of these two can quote the Secret.
	if err != nil || clientcmdapi.MinifyConfig(kubeconfig) != nil || len(kubeconfig.Clusters) == 0 {
		return nil, errors.New("the key `value` does not hold a kubeconfig with a current context")
	}
	for _, cluster := range kubeconfig.Clusters {
		switch {
		case cluster.CertificateAuthority != "":
			return nil, errors.New("it names a file")
		case cluster.ProxyURL != "":
			return nil, errors.New("it names a proxy")
		case !strings.HasPrefix(cluster.Server, "https://"):
			return nil, errors.New("its server does not start with https://")
		}
	}
	for _, user := range kubeconfig.AuthInfos {
		switch {
		case user.Exec != nil:
			return nil, errors.New("it names a program")
		case user.AuthProvider != nil:
			return nil, errors.New("it names a plugin")
		case user.TokenFile != "" || user.ClientCertificate != "" || user.ClientKey != "":
			return nil, errors.New("it names a file")
		}
	}
	return kubeconfig, nil
}
