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
	"github.com/capi-runtime/runtime-sdk/internal/certs"
	"github.com/capi-runtime/runtime-sdk/internal/extensionconfig"
)

// firstLook is how long an apply may be held up to find deprecated hooks in a new extension.
const firstLook = time.Second

// Validator is the validating webhook of ExtensionConfigs.
type Validator struct {
	// Disabled denies creation, as the RuntimeSDK feature gate is off. Existing objects can still be edited and deleted.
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
		return nil, errors.New("ExtensionConfigs can be created only while the manager's feature gate RuntimeSDK is on")
	}
	if err := validate(config); err != nil {
		return nil, err
	}
	return slices.Concat(habits(config), extensionconfig.DeprecationNotices(v.Hooks.Catalog(), v.peek(ctx, config))), nil
}

// ValidateUpdate implements admission.Validator.
func (v *Validator) ValidateUpdate(_ context.Context, old, config *runtimev1.ExtensionConfig) (admission.Warnings, error) {
	if config.DeletionTimestamp != nil {
		return nil, nil // nothing may keep a finalizer from being removed
	}
	handlers := extensionconfig.StoredHandlers(old)
	return slices.Concat(habits(config), idleOverrides(old, config), extensionconfig.DeprecationNotices(v.Hooks.Catalog(), handlers)), validate(config)
}

// ValidateDelete implements admission.Validator.
func (*Validator) ValidateDelete(context.Context, *runtimev1.ExtensionConfig) (admission.Warnings, error) {
	return nil, nil
}

// peek returns the handlers of a new extension, if any could be deprecated and it answers at once.
func (v *Validator) peek(ctx context.Context, config *runtimev1.ExtensionConfig) []runtimeregistry.Handler {
	if !slices.ContainsFunc(v.Hooks.Catalog().Definitions(), func(d runtimecatalog.Definition) bool { return d.Meta.Deprecation != nil }) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, firstLook)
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

// habits warns of what published manifests do, and that does not work as their authors think.
func habits(config *runtimev1.ExtensionConfig) []string {
	var warnings []string
	_, injected := config.Annotations[runtimev1.InjectCAFromSecretAnnotation]
	for _, annotation := range []string{"cert-manager.io/inject-ca-from", "cert-manager.io/inject-ca-from-secret"} {
		if _, set := config.Annotations[annotation]; set {
			warnings = append(warnings, fmt.Sprintf("%s does nothing on an ExtensionConfig: use %s: <namespace>/<Secret>", annotation, runtimev1.InjectCAFromSecretAnnotation))
		}
	}
	if bundle := config.Spec.ClientConfig.CABundle; len(bundle) > 0 {
		if _, err := certs.ParsePool(bundle); err != nil {
			outcome := "no call can work"
			if injected {
				outcome = "no call can work until the Secret's CA is injected"
			}
			warnings = append(warnings, "spec.clientConfig.caBundle holds no PEM certificate, so "+outcome)
		}
	}
	if u, err := url.Parse(config.Spec.ClientConfig.URL); err == nil && (u.User != nil || u.RawQuery != "" || u.Fragment != "") {
		warnings = append(warnings, "spec.clientConfig.url should have no user, query or fragment: whoever can read this object sees them")
	}
	if optional, set := config.Annotations[runtimev1.OptionalAnnotation]; set && optional != "true" && optional != "false" {
		warnings = append(warnings, runtimev1.OptionalAnnotation+` counts only with the value "true"`)
	}
	return warnings
}

func idleOverrides(old, config *runtimev1.ExtensionConfig) []string {
	if !extensionconfig.WasDiscovered(old) {
		return nil
	}
	var warnings []string
	handlers := extensionconfig.StoredHandlers(old)
	for i, override := range config.Spec.HandlerOverrides {
		if !slices.ContainsFunc(handlers, func(h runtimeregistry.Handler) bool {
			return h.Name == extensionconfig.ShortName(config, override.Name)
		}) {
			warnings = append(warnings, fmt.Sprintf("spec.handlerOverrides[%d]: the extension has no handler %s", i, override.Name))
		}
	}
	return warnings
}
