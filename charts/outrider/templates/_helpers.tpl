{{- define "outrider.name" -}}
{{- contains "outrider" .Release.Name | ternary .Release.Name (printf "%s-outrider" .Release.Name) | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{- define "outrider.selector" -}}
app.kubernetes.io/name: outrider
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "outrider.metadata" -}}
name: {{ include "outrider.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "outrider.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "outrider.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (include "outrider.name" .) -}}
{{- end }}

{{- define "outrider.settings" -}}
{{- $own := merge (include "outrider.store" . | fromYaml).settings (dict
  "prefetch.memory.budget" (printf "%dMiB" (int .Values.memoryBudgetMiB))
  "http.host" "0.0.0.0" "http.port" 9480 "http.socket" "" "http.token.file" "/etc/outrider/token/token"
  "admin.host" "0.0.0.0" "admin.port" 9481) -}}
{{- range $name := concat (keys $own) (list "store.type" "store.prefix" "s3.prefix") }}
{{- if hasKey $.Values.settings $name }}
{{- fail (printf "the chart sets %s from its other values; remove it from settings" $name) }}
{{- end }}
{{- end }}
{{- range $name, $value := $own }}
{{ $name }}={{ $value }}
{{- end }}
{{- range $name, $value := .Values.settings }}
{{- /* Helm reads numbers as floats, and would print large ones with an exponent. */}}
{{ $name }}={{ kindIs "float64" $value | ternary (int64 $value) $value }}
{{- end }}
{{- end }}
