{{/*
Prints the objects of one file in manifests/, in this release's namespaces.
Takes a dict with "root", "file", and optionally "pod" (the values of the Deployment) and "labels".
*/}}
{{- define "runtime-sdk.objects" }}
{{- $root := .root }}
{{- $manifest := $root.Files.Get (print "manifests/" .file) | required "This chart has no manifests. Install the one that `make release` or `make manifests` writes." }}
{{- range $document := splitList "\n---\n" $manifest }}
  {{- $object := fromYaml $document | toJson | replace "runtime-sdk-system" "@MANAGER@" | replace "runtime-sdk-policy-system" $root.Values.policies.namespace | replace "@MANAGER@" $root.Release.Namespace | fromJson }}
  {{- if eq $object.kind "Deployment" }}
    {{- include "runtime-sdk.editDeployment" (dict "root" $root "deployment" $object "values" $.pod) }}
  {{- else if eq $object.kind "CustomResourceDefinition" }}
    {{- /* Deleting a CRD would delete the user's objects. */}}
    {{- $_ := merge $object.metadata (dict "annotations" (dict "helm.sh/resource-policy" "keep")) }}
  {{- end }}
  {{- with $.labels }}
    {{- $_ := merge $object.metadata (dict "labels" (deepCopy .)) }}
  {{- end }}
  {{- if not (and (eq $object.kind "Namespace") (eq $object.metadata.name $root.Release.Namespace)) }}
---
{{ toYaml $object }}
  {{- end }}
{{- end }}
{{- end }}

{{/*
Applies values to a Deployment in place, and prints nothing. Takes a dict with "root", "deployment" and "values".
*/}}
{{- define "runtime-sdk.editDeployment" }}
{{- $template := .deployment.spec.template }}
{{- $container := first $template.spec.containers }}
{{- $image := .root.Values.image }}
{{- $_ := mergeOverwrite .deployment.spec (pick .values "replicas") }}
{{- $_ = mergeOverwrite $template.spec (pick .values "nodeSelector" "tolerations" "affinity" "priorityClassName") }}
{{- $_ = mergeOverwrite $container (pick .values "resources") }}
{{- $_ = set $container "image" (printf "%s:%s" $image.repository ($image.tag | default .root.Chart.AppVersion)) }}
{{- $_ = set $container "args" (concat $container.args (.values.extraArgs | default list)) }}
{{- $_ = set $container "volumeMounts" (concat $container.volumeMounts (.values.extraVolumeMounts | default list)) }}
{{- $_ = set $template.spec "volumes" (concat $template.spec.volumes (.values.extraVolumes | default list)) }}
{{- with .values.podAnnotations }}{{ $_ = set $template.metadata "annotations" . }}{{ end }}
{{- with .root.Values.imagePullSecrets }}{{ $_ = set $template.spec "imagePullSecrets" . }}{{ end }}
{{- end }}
