{{- /* A pod's template. .selector names a template, and .args and .mounts are optional. */}}
{{- define "outrider.pod" -}}
{{- $pod := . -}}
{{- with .root -}}
{{- $store := include "outrider.store" . | fromYaml -}}
metadata:
  labels:
    {{- include "outrider.labels" (dict "root" . "from" (list "podLabels" "commonLabels") "selector" $pod.selector) | nindent 4 }}
  annotations:
    {{- $checksum := dict "checksum/settings" (include "outrider.settings" . | sha256sum) }}
    {{- merge $checksum (.Values.podAnnotations | default dict) | toYaml | nindent 4 }}
spec:
  serviceAccountName: {{ include "outrider.serviceAccount" . | quote }}
  # A workload identity mounts a token of its own, and the sidecar never calls Kubernetes.
  automountServiceAccountToken: false
  # Kubernetes would add OUTRIDER_* variables, which is where settings come from.
  enableServiceLinks: false
  securityContext:
    {{- include "outrider.podSecurityContext" . | nindent 4 }}
  {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
  {{- with get $pod.placement $field }}
  {{- dict $field . | toYaml | nindent 2 }}
  {{- end }}
  {{- end }}
  containers:
    - name: outrider
      image: {{ include "outrider.image" . | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      args:
        {{- concat (list "serve" "--config" "/etc/outrider/settings/outrider.properties") ($pod.args | default list) | toYaml | nindent 8 }}
      {{- with (include "outrider.env" . | fromYaml).env }}
      env:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.envFrom }}
      envFrom:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      ports:
        - {{ toJson $pod.port }}
        - {name: admin, containerPort: 9481}
      startupProbe:
        httpGet: {path: /healthz, port: admin}
        periodSeconds: 2
        failureThreshold: 60
      livenessProbe:
        httpGet: {path: /healthz, port: admin}
        timeoutSeconds: 5
      readinessProbe:
        httpGet: {path: /readyz, port: admin}
        periodSeconds: 5
        timeoutSeconds: 5
      resources:
        {{- include "outrider.resources" . | nindent 8 }}
      securityContext:
        {{- .Values.securityContext | default dict | toYaml | nindent 8 }}
      volumeMounts:
        - {name: settings, mountPath: /etc/outrider/settings, readOnly: true}
        - {name: token, mountPath: /etc/outrider/token, readOnly: true}
        {{- if (.Values.diskCache).budgetMiB }}
        - {name: disk-cache, mountPath: /var/cache/outrider}
        {{- end }}
        {{- with concat ($store.volumeMounts | default list) (.Values.volumeMounts | default list) ($pod.mounts | default list) }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  volumes:
    - name: settings
      configMap:
        name: {{ include "outrider.name" . | quote }}
    - name: token
      secret:
        secretName: {{ $pod.token.secretName | quote }}
        items:
          - {key: {{ $pod.token.key | quote }}, path: token}
    {{- if (.Values.diskCache).budgetMiB }}
    - {{ merge (dict "name" "disk-cache") (.Values.diskCache.volume | default (dict "emptyDir" dict)) | toJson }}
    {{- end }}
    {{- with concat ($store.volumes | default list) (.Values.volumes | default list) }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
{{- end }}
