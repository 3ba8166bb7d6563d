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
{{- $s3 := .Values.s3 -}}
{{- $own := dict
  "s3.bucket" (required "s3.bucket is not set; add --set s3.bucket=NAME" $s3.bucket)
  "s3.prefix" $s3.prefix "s3.region" $s3.region "s3.endpoint" $s3.endpoint "s3.path.style" $s3.pathStyle
  "prefetch.memory.budget" (printf "%dMiB" (int .Values.memoryBudgetMiB))
  "http.host" "0.0.0.0" "http.port" 9480 "http.socket" "" "http.token.file" "/etc/outrider/token/token"
  "admin.host" "0.0.0.0" "admin.port" 9481 -}}
{{- range $name, $value := $own }}
{{- if hasKey $.Values.settings $name }}
{{- fail (printf "the chart sets %s from its other values; remove it from settings" $name) }}
{{- end }}
{{ $name }}={{ $value }}
{{- end }}
{{- range $name, $value := .Values.settings }}
{{- /* Helm reads numbers as floats, and would print large ones with an exponent. */}}
{{ $name }}={{ kindIs "float64" $value | ternary (int64 $value) $value }}
{{- end }}
{{- end }}
