apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "outrider.metadata" (dict "root" .) | nindent 2 }}
data:
  outrider.properties: |
    {{- include "outrider.settings" . | trim | nindent 4 }}
