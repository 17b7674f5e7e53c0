package discovery

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/kube/extensionconfig"
	"github.com/capi-runtime/runtime-sdk/internal/wire/certs"
)

const (
	caSecretIndex = "caSecret"
	// maxCABundleChars is the CRD's limit for the base64 text.
	maxCABundleChars = 51200
)

// injector keeps caBundle equal to a Secret's ca.crt. Only the names and versions of Secrets are cached.
type injector struct {
	cached client.Client
	live   client.Reader
	// read maps each ExtensionConfig's name to its caSecret, so that an unchanged Secret is not read again.
	read sync.Map
}

type caSecret struct {
	key     types.NamespacedName
	version string
	ca      []byte
}

func secretMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
}

func indexByCASecret(object client.Object) []string {
	if key, _ := extensionconfig.CASecret(object.(*runtimev1.ExtensionConfig)); key != nil {
		return []string{key.String()}
	}
	return nil
}

func (i *injector) usersOf(ctx context.Context, secret *metav1.PartialObjectMetadata) []reconcile.Request {
	var configs runtimev1.ExtensionConfigList
	if err := i.cached.List(ctx, &configs, client.MatchingFields{caSecretIndex: client.ObjectKeyFromObject(secret).String()}); err != nil {
		log.FromContext(ctx).Error(err, "Cannot find the ExtensionConfigs that use a Secret")
	}
	var requests []reconcile.Request
	for _, config := range configs.Items {
		requests = append(requests, request(config.Name))
	}
	return requests
}

// inject updates config, also on the API server, and returns the version of the Secret if it uses one.
// An error that the operator has to fix is a *configError. The current caBundle is then kept.
func (i *injector) inject(ctx context.Context, config *runtimev1.ExtensionConfig) (string, error) {
	key, err := extensionconfig.CASecret(config)
	if err != nil {
		return "", &configError{runtimev1.InvalidConfigReason, err}
	}
	if key == nil {
		i.forget(config.Name)
		return "", nil
	}
	secret, err := i.readSecret(ctx, config.Name, *key)
	if apierrors.IsNotFound(err) {
		return "", &configError{runtimev1.CASecretMissingReason, fmt.Errorf("the Secret %s does not exist", key)}
	}
	if err != nil {
		return "", fmt.Errorf("reading the CA Secret %s: %w", key, err)
	}
	if err := secret.validate(); err != nil {
		return "", &configError{runtimev1.CAInvalidReason, err}
	}
	if bytes.Equal(config.Spec.ClientConfig.CABundle, secret.ca) {
		return secret.version, nil
	}
	patch := client.MergeFromWithOptions(config.DeepCopy(), client.MergeFromWithOptimisticLock{})
	config.Spec.ClientConfig.CABundle = bytes.Clone(secret.ca)
	return secret.version, i.cached.Patch(ctx, config, patch)
}

func (i *injector) readSecret(ctx context.Context, user string, key types.NamespacedName) (caSecret, error) {
	metadata := secretMetadata()
	if known, ok := i.read.Load(user); ok && i.cached.Get(ctx, key, metadata) == nil {
		if secret := known.(caSecret); secret.key == key && secret.version == metadata.ResourceVersion {
			return secret, nil
		}
	}
	var live corev1.Secret
	if err := i.live.Get(ctx, key, &live); err != nil {
		return caSecret{}, err
	}
	secret := caSecret{key: key, version: live.ResourceVersion, ca: live.Data[certs.CAFile]}
	i.read.Store(user, secret)
	return secret, nil
}

func (i *injector) forget(user string) { i.read.Delete(user) }

func (s caSecret) validate() error {
	if len(s.ca) == 0 {
		return fmt.Errorf("the Secret %s has no %s", s.key, certs.CAFile)
	}
	if base64.StdEncoding.EncodedLen(len(s.ca)) > maxCABundleChars {
		return fmt.Errorf("%s of the Secret %s is too large: caBundle takes at most %d characters of base64", certs.CAFile, s.key, maxCABundleChars)
	}
	if _, err := certs.ParsePool(s.ca); err != nil {
		return fmt.Errorf("%s of the Secret %s is invalid: %w", certs.CAFile, s.key, err)
	}
	return nil
}
