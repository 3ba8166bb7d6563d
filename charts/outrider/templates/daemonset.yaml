{{- if not (.Values.kafkaPort).only }}
{{- include "outrider.checkPlacement" . }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "outrider.metadata" (dict "root" .) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "outrider.selector" . | nindent 6 }}
  {{- with .Values.updateStrategy }}
  updateStrategy:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  template:
    {{- $port := dict "name" "data" "containerPort" 9480 }}
    {{- include "outrider.pod" (dict "root" . "selector" "outrider.selector" "port" $port "token" .Values.token "placement" .Values) | nindent 4 }}
{{- end }}
