# Operations of inline patches, each with the variable that it reads. They apply to any template.
- operation: {op: add, path: /spec/template/spec/fixed, value: {a: [1, 2.5, "3"]}}
- operation: {op: replace, path: /spec/template/spec/base, value: replaced}
- operation: {op: add, path: /spec/template/spec/list/-, value: last}
- operation: {op: add, path: /spec/template/spec/list/0, valueFrom: {variable: builtin.cluster.name}}
- operation: {op: add, path: /spec/template/spec/cluster, valueFrom: {variable: builtin.cluster.topology}}
- operation: {op: add, path: /spec/template/spec/uid, valueFrom: {variable: builtin.cluster.uid}}
- operation: {op: add, path: /spec/template/spec/replicas, value: 9}
- operation: {op: add, path: /spec/template/spec/version, value: v1.0.0}
- operation: {op: add, path: /spec/template/spec/controlPlaneEndpoint, value: {host: "", port: 0}}
- operation: {op: add, path: /spec/template/metadata, value: {labels: {inline: "yes"}}}
- operation: {op: add, path: /spec/outside, value: dropped}
- operation:
    op: add
    path: /spec/template/spec/group
    valueFrom:
      template: |
        {{- with or .builtin.controlPlane .builtin.machineDeployment .builtin.machinePool }}
        name: {{ .name }}
        replicas: {{ .replicas | default "unset" }}
        newer: {{ semverCompare ">=1.34" .version }}
        team: {{ index .metadata.labels "example.com/team" | default "none" | quote }}
        {{- else }}
        network: {{ .builtin.cluster.network | default dict | toJson }}
        {{- end }}
- {variable: size, operation: {op: add, path: /spec/template/spec/size, valueFrom: {variable: size}}}
- {variable: size, operation: {op: add, path: /spec/template/spec/unquoted, valueFrom: {template: "{{ .size }}"}}}
- {variable: count, operation: {op: add, path: /spec/template/spec/count, valueFrom: {template: "[{{ .count }}, {{ add .count 1 }}, '{{ .count }}']"}}}
- {variable: ratio, operation: {op: add, path: /spec/template/spec/ratio, valueFrom: {template: "{{ .ratio }}"}}}
- {variable: proxy, operation: {op: add, path: /spec/template/spec/proxy, valueFrom: {variable: proxy}}}
- {variable: proxy, operation: {op: add, path: /spec/template/spec/host, valueFrom: {variable: "proxy.hosts[0].name"}}}
- {variable: proxy, operation: {op: add, path: /spec/template/spec/changed, valueFrom: {template: '{{ set .proxy "port" (add .proxy.port 1) | toJson }}'}}}
- {variable: disks, operation: {op: add, path: /spec/template/spec/disks, valueFrom: {template: "[{{ range $name, $d := .disks }}{{ $name | upper }}-{{ $d.gib }},{{ end }}]"}}}
- {variable: free, operation: {op: add, path: /spec/template/spec/free, valueFrom: {template: "{{ .free | default dict | toJson | b64enc }}"}}}
