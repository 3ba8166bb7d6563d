{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "outrider.metadata" (dict "root" . "labels" .Values.podMonitor.labels) | nindent 2 }}
spec:
  # The job is then "outrider", which the alert rules expect.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "outrider.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: admin
{{- end }}
