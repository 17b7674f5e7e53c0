{{- if .Values.policies.enabled }}
  {{- include "runtime-sdk.objects" (dict "root" . "file" "runtime-sdk-policy.yaml" "pod" .Values.policies) }}
  {{- if .Values.policies.kubeconfigs }}
    {{- include "runtime-sdk.objects" (dict "root" . "file" "policy-kubeconfigs.yaml") }}
  {{- end }}
{{- end }}
