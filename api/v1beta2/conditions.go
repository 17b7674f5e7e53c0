package v1beta2

// Annotations on an ExtensionConfig.
const (
	// InjectCAFromSecretAnnotation names a Secret as <namespace>/<name>.
	// Its ca.crt is copied into caBundle, and copied again when it changes.
	InjectCAFromSecretAnnotation = "runtime.cluster.x-k8s.io/inject-ca-from-secret"
	// OptionalAnnotation, set to "true", lets calls proceed while the extension has not been discovered yet.
	// Without it they wait, because the extension may have a blocking handler.
	OptionalAnnotation = "sdk.runtime.cluster.x-k8s.io/optional"

	// ObjectSelectorAnnotation is spec.objectSelector in kubectl's syntax, for upstream Cluster API's CRD, which lacks that field.
	// If both are set, an object must match both. Upstream's manager ignores it.
	ObjectSelectorAnnotation = "sdk.runtime.cluster.x-k8s.io/object-selector"
	// HandlerOverridesAnnotation is spec.handlerOverrides as JSON, for the same reason. If both set a value, the field's is used.
	HandlerOverridesAnnotation = "sdk.runtime.cluster.x-k8s.io/handler-overrides"
	// AuditAnnotation, set to "true", makes this SDK's manager report what the extension would have blocked, and hold nothing.
	// Upstream's manager and controllers that import the library ignore it.
	AuditAnnotation = "sdk.runtime.cluster.x-k8s.io/audit"
)

// AnnotationsInvalidCondition is True, with this same reason, while one of the last three annotations is malformed. Otherwise it is absent.
const AnnotationsInvalidCondition = "AnnotationsInvalid"

// DiscoveredCondition is True when the last discovery succeeded.
// While it is False, the last known handlers are still called.
const DiscoveredCondition = "Discovered"

// Reasons of DiscoveredCondition.
const (
	DiscoveredReason            = "Discovered"
	InvalidConfigReason         = "InvalidConfig"
	CASecretMissingReason       = "CASecretMissing"
	CAInvalidReason             = "CAInvalid"
	UnreachableReason           = "Unreachable"
	CertificateNotTrustedReason = "CertificateNotTrusted"
	InvalidAnswerReason         = "InvalidAnswer"
	ExtensionFailedReason       = "ExtensionFailed"
)

// HooksSupportedCondition is False when a handler uses a hook or version that the manager does not know.
// It is absent until the first successful discovery, and Unknown from a change of address until the next one.
const HooksSupportedCondition = "HooksSupported"

// Reasons of HooksSupportedCondition.
const (
	HooksSupportedReason   = "HooksSupported"
	UnsupportedHooksReason = "UnsupportedHooks"
	AddressChangedReason   = "AddressChanged"
)

// HooksDeprecatedCondition is True when a handler uses a deprecated version of a hook.
const HooksDeprecatedCondition = "HooksDeprecated"

// Reasons of HooksDeprecatedCondition.
const (
	DeprecatedHooksReason   = "DeprecatedHooks"
	NoDeprecatedHooksReason = "NoDeprecatedHooks"
)

// PausedCondition is True while the annotation cluster.x-k8s.io/paused stops discovery.
const PausedCondition = "Paused"

// Reasons of PausedCondition.
const (
	PausedReason    = "Paused"
	NotPausedReason = "NotPaused"
)
