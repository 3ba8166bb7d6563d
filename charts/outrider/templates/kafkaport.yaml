{{- $kafka := .Values.kafkaPort | default dict }}
{{- if and $kafka.only (not $kafka.enabled) }}
{{- fail "kafkaPort.only would deploy no pods; set kafkaPort.enabled too" }}
{{- end }}
{{- if $kafka.enabled }}
{{- $name := include "outrider.kafkaName" . }}
{{- $nodes := list }}
{{- range until (int $kafka.replicas) }}
{{- $nodes = append $nodes (printf "%s-%d.%s.%s.svc:9482" $name . $name $.Release.Namespace) }}
{{- end }}
{{- /* The data port stays on loopback, because the clients' password opens it too, and it shows every topic. */}}
{{- $args := list }}
{{- range list "http.host=127.0.0.1" "kafka.host=0.0.0.0" "kafka.port=9482" "kafka.state.path=/var/lib/outrider/state" (print "kafka.nodes=" (join "," $nodes)) }}
{{- $args = concat $args (list "--set" .) }}
{{- end }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "outrider.metadata" (dict "root" . "name" $name) | nindent 2 }}
spec:
  serviceName: {{ $name | quote }}
  replicas: {{ int $kafka.replicas }}
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "outrider.kafkaSelector" . | nindent 6 }}
  template:
    {{- $port := dict "name" "kafka" "containerPort" 9482 }}
    {{- $mounts := list (dict "name" "state" "mountPath" "/var/lib/outrider") }}
    {{- $placement := merge (pick $kafka "nodeSelector" "tolerations" "affinity" "priorityClassName") (pick .Values "imagePullSecrets") }}
    {{- include "outrider.pod" (dict "root" . "selector" "outrider.kafkaSelector" "port" $port "token" $kafka.token "placement" $placement "args" $args "mounts" $mounts) | nindent 4 }}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $kafka.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ $kafka.storage | quote }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "outrider.metadata" (dict "root" . "name" $name) | nindent 2 }}
spec:
  clusterIP: None
  # Kafka's clients give up on a name that does not resolve, but retry a refused connection.
  publishNotReadyAddresses: true
  selector:
    {{- include "outrider.kafkaSelector" . | nindent 4 }}
  ports:
    - {name: kafka, port: 9482, targetPort: kafka}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "outrider.metadata" (dict "root" . "name" $name) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "outrider.kafkaSelector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: 9482
      from:
        {{- toYaml $kafka.clients | nindent 8 }}
    {{- with .Values.networkPolicy.monitoring }}
    - ports:
        - port: 9481
      from:
        {{- toYaml . | nindent 8 }}
    {{- end }}
{{- end }}
{{- end }}
