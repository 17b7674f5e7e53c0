package v1beta2

// Annotations on an ExtensionConfig.
const (
	// InjectCAFromSecretAnnotation holds <namespace>/<name> of a Secret whose ca.crt is kept copied into caBundle.
	InjectCAFromSecretAnnotation = "runtime.cluster.x-k8s.io/inject-ca-from-secret"
	// OptionalAnnotation, set to "true", keeps an extension that was never discovered from holding anything.
	OptionalAnnotation = "sdk.runtime.cluster.x-k8s.io/optional"
)

// DiscoveredCondition is True when the last discovery worked. Otherwise the last known handlers stay.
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

// HooksSupportedCondition is False when a handler names a hook or version that the manager lacks.
// It first appears with the first discovery that works.
const HooksSupportedCondition = "HooksSupported"

// Reasons of HooksSupportedCondition.
const (
	HooksSupportedReason   = "HooksSupported"
	UnsupportedHooksReason = "UnsupportedHooks"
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
