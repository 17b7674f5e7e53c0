{{- /* `helm upgrade --set` forgets the earlier values. `helm template` has no cluster, so its lookups find nothing. */}}
{{- $crd := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "extensionconfigs.runtime.cluster.x-k8s.io" }}
{{- $hasUpstream := eq (dig "metadata" "labels" "cluster.x-k8s.io/provider" "" $crd) "cluster-api" }}
{{- $isOurs := and (not $hasUpstream) (dig "metadata" "labels" "sdk.runtime.cluster.x-k8s.io/owned" "" $crd | eq "true") }}
{{- if and .Values.standalone $hasUpstream }}
  {{- fail "standalone=true would replace the ExtensionConfig CRD of upstream Cluster API, which is installed. Set standalone=false." }}
{{- end }}
{{- if and (not .Values.standalone) (or $isOurs (and (not $crd) (lookup "v1" "Namespace" "" "kube-system"))) }}
  {{- fail "Upstream Cluster API is not installed. Install it first, or set standalone=true." }}
{{- end }}
{{- $lacksManager := or (not (.Capabilities.APIVersions.Has "runtime.cluster.x-k8s.io/v1beta2")) (and $crd (not (lookup "apps/v1" "Deployment" .Release.Namespace "runtime-sdk-manager"))) }}
{{- if and .Values.standalone .Values.policies.enabled $lacksManager }}
  {{- fail "With standalone=true, the manager must be running before policies can be registered. Install with --wait first, and then upgrade with policies.enabled=true." }}
{{- end }}
{{- if and (not .Values.policies.enabled) $crd (.Capabilities.APIVersions.Has "sdk.runtime.cluster.x-k8s.io/v1alpha1/HookPolicy") }}
  {{- $config := lookup "runtime.cluster.x-k8s.io/v1beta2" "ExtensionConfig" "" "runtime-sdk-policy" }}
  {{- if and (dig "metadata" "annotations" "meta.helm.sh/release-name" "" $config | eq .Release.Name) (lookup "sdk.runtime.cluster.x-k8s.io/v1alpha1" "HookPolicy" "" "").items }}
    {{- fail "policies.enabled=false would stop enforcing the HookPolicies of this cluster. Set policies.enabled=true. To stop enforcing them, first run: kubectl delete extensionconfig runtime-sdk-policy" }}
  {{- end }}
{{- end }}
