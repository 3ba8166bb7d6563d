{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "outrider.metadata" (dict "root" . "labels" .Values.podMonitor.labels) | nindent 2 }}
spec:
  selector:
    {{- if (.Values.kafkaPort).enabled }}
    matchLabels:
      app.kubernetes.io/instance: {{ .Release.Name | quote }}
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [outrider, outrider-kafka]}
    {{- else }}
    matchLabels:
      {{- include "outrider.selector" . | nindent 6 }}
    {{- end }}
  podMetricsEndpoints:
    - port: admin
      # The alert rules expect this job.
      relabelings:
        - {action: replace, targetLabel: job, replacement: outrider}
{{- end }}
