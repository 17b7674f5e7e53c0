{{- if .Values.monitoring.enabled }}
  {{- include "runtime-sdk.objects" (dict "root" . "file" "runtime-sdk-monitoring.yaml" "labels" .Values.monitoring.labels) }}
{{- end }}
