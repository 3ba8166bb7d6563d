{{- if and .Values.networkPolicy.enabled (not (.Values.kafkaPort).only) }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "outrider.metadata" (dict "root" .) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "outrider.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: 9480
      from:
        {{- toYaml .Values.networkPolicy.brokers | nindent 8 }}
    {{- /* A rule with nobody in it would let everybody in. */}}
    {{- with .Values.networkPolicy.monitoring }}
    - ports:
        - port: 9481
      from:
        {{- toYaml . | nindent 8 }}
    {{- end }}
{{- end }}
