{{- if not (.Values.kafkaPort).only }}
apiVersion: v1
kind: Service
metadata:
  {{- include "outrider.metadata" (dict "root" .) | nindent 2 }}
spec:
  # A broker reaches the pod on its own node or none, and then reads ahead by itself.
  internalTrafficPolicy: Local
  selector:
    {{- include "outrider.selector" . | nindent 4 }}
  ports:
    - {name: data, port: 9480, targetPort: data}
{{- end }}
