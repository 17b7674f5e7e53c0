{{- include "runtime-sdk.objects" (dict "root" . "file" (ternary "runtime-sdk-standalone.yaml" "runtime-sdk.yaml" .Values.standalone) "pod" (.Values.manager | default dict)) }}
