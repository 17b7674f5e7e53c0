// Package configwebhook validates ExtensionConfigs where the CRD's schema cannot, and warns of likely mistakes.
package configwebhook

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/kube/extensionconfig"
	"github.com/capi-runtime/runtime-sdk/internal/wire/certs"
)

// discoveryTimeout limits how long a create request waits while the webhook looks for deprecated hooks in the extension.
const discoveryTimeout = time.Second

// Validator is the validating webhook of ExtensionConfigs.
type Validator struct {
	// Disabled rejects new objects, because the RuntimeSDK feature gate is off. Existing objects can still be edited and deleted.
	Disabled bool
	Hooks    *runtimeclient.Client
}

// Register serves the webhook at the path that config/webhook names.
func (v *Validator) Register(server webhook.Server, scheme *runtime.Scheme) {
	server.Register("/validate-extensionconfig", admission.WithValidator[*runtimev1.ExtensionConfig](scheme, v))
}

// ValidateCreate implements admission.Validator.
func (v *Validator) ValidateCreate(ctx context.Context, config *runtimev1.ExtensionConfig) (admission.Warnings, error) {
	if v.Disabled {
		return nil, errors.New("ExtensionConfigs can be created only if the manager's feature gate RuntimeSDK is enabled")
	}
	if err := validate(config); err != nil {
		return nil, err
	}
	return slices.Concat(commonMistakes(config), extensionconfig.DeprecationNotices(v.Hooks.Catalog(), v.tryDiscover(ctx, config))), nil
}

// ValidateUpdate implements admission.Validator.
func (v *Validator) ValidateUpdate(_ context.Context, old, config *runtimev1.ExtensionConfig) (admission.Warnings, error) {
	if config.DeletionTimestamp != nil {
		return nil, nil // never reject the removal of a finalizer
	}
	handlers := extensionconfig.StoredHandlers(old)
	return slices.Concat(commonMistakes(config), unusedOverrides(old, config), extensionconfig.DeprecationNotices(v.Hooks.Catalog(), handlers)), validate(config)
}

// ValidateDelete implements admission.Validator.
func (*Validator) ValidateDelete(context.Context, *runtimev1.ExtensionConfig) (admission.Warnings, error) {
	return nil, nil
}

// tryDiscover returns the handlers of a new extension if it responds within discoveryTimeout.
// It makes no call if the catalog has no deprecated hook.
func (v *Validator) tryDiscover(ctx context.Context, config *runtimev1.ExtensionConfig) []runtimeregistry.Handler {
	if !slices.ContainsFunc(v.Hooks.Catalog().Definitions(), func(d runtimecatalog.Definition) bool { return d.Meta.Deprecation != nil }) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, discoveryTimeout)
	defer cancel()
	handlers, _ := v.Hooks.Discover(ctx, extensionconfig.Extension(config, nil)) // the Discovered condition reports errors
	return handlers
}

func validate(config *runtimev1.ExtensionConfig) error {
	spec, strict := field.NewPath("spec"), metav1validation.LabelSelectorValidationOptions{}
	problems := slices.Concat(
		metav1validation.ValidateLabelSelector(config.Spec.NamespaceSelector, strict, spec.Child("namespaceSelector")),
		metav1validation.ValidateLabelSelector(config.Spec.ObjectSelector, strict, spec.Child("objectSelector")),
	)
	if _, err := extensionconfig.CASecret(config); err != nil {
		problems = append(problems, field.Invalid(field.NewPath("metadata", "annotations"), field.OmitValueType{}, err.Error()))
	}
	seen := map[string]bool{}
	for i, override := range config.Spec.HandlerOverrides {
		name := extensionconfig.ShortName(config, override.Name)
		if seen[name] {
			problems = append(problems, field.Duplicate(spec.Child("handlerOverrides").Index(i).Child("name"), override.Name))
		}
		seen[name] = true
	}
	if len(problems) == 0 {
		return nil
	}
	return apierrors.NewInvalid(runtimev1.GroupVersion.WithKind("ExtensionConfig").GroupKind(), config.Name, problems)
}

// commonMistakes returns warnings for settings that are common in published manifests but do not work as intended.
func commonMistakes(config *runtimev1.ExtensionConfig) []string {
	warnings := extensionconfig.AnnotationProblems(config)
	_, injected := config.Annotations[runtimev1.InjectCAFromSecretAnnotation]
	for _, annotation := range []string{"cert-manager.io/inject-ca-from", "cert-manager.io/inject-ca-from-secret"} {
		if _, set := config.Annotations[annotation]; set {
			warnings = append(warnings, fmt.Sprintf("%s does nothing on an ExtensionConfig: use %s: <namespace>/<Secret>", annotation, runtimev1.InjectCAFromSecretAnnotation))
		}
	}
	if bundle := config.Spec.ClientConfig.CABundle; len(bundle) > 0 {
		if _, err := certs.ParsePool(bundle); err != nil {
			outcome := "every call will fail"
			if injected {
				outcome = "every call will fail until the Secret's CA is injected"
			}
			warnings = append(warnings, "spec.clientConfig.caBundle holds no PEM certificate, so "+outcome)
		}
	}
	if u, err := url.Parse(config.Spec.ClientConfig.URL); err == nil && (u.User != nil || u.RawQuery != "" || u.Fragment != "") {
		warnings = append(warnings, "spec.clientConfig.url should have no user, query or fragment: anyone who can read this object can see them")
	}
	if optional, set := config.Annotations[runtimev1.OptionalAnnotation]; set && optional != "true" && optional != "false" {
		warnings = append(warnings, runtimev1.OptionalAnnotation+` has no effect unless its value is "true"`)
	}
	return warnings
}

// unusedOverrides returns a warning for each override that matches none of the discovered handlers.
func unusedOverrides(old, config *runtimev1.ExtensionConfig) []string {
	if !extensionconfig.WasDiscovered(old) {
		return nil
	}
	return extensionconfig.UnusedOverrides(config, extensionconfig.StoredHandlers(old))
}
