{{- include "outrider.checkPlacement" . -}}
{{- $store := include "outrider.store" . | fromYaml -}}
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
    metadata:
      labels:
        {{- include "outrider.labels" (dict "root" . "from" (list "podLabels" "commonLabels")) | nindent 8 }}
      annotations:
        {{- $checksum := dict "checksum/settings" (include "outrider.settings" . | sha256sum) }}
        {{- merge $checksum (.Values.podAnnotations | default dict) | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ include "outrider.serviceAccount" . | quote }}
      # A workload identity mounts a token of its own, and the sidecar never calls Kubernetes.
      automountServiceAccountToken: false
      # Kubernetes would add OUTRIDER_* variables, which is where settings come from.
      enableServiceLinks: false
      securityContext:
        {{- include "outrider.podSecurityContext" . | nindent 8 }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      containers:
        - name: outrider
          image: {{ include "outrider.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve, --config, /etc/outrider/settings/outrider.properties]
          {{- with (include "outrider.env" . | fromYaml).env }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- with .Values.envFrom }}
          envFrom:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: data, containerPort: 9480}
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
            {{- include "outrider.resources" . | nindent 12 }}
          securityContext:
            {{- .Values.securityContext | default dict | toYaml | nindent 12 }}
          volumeMounts:
            - {name: settings, mountPath: /etc/outrider/settings, readOnly: true}
            - {name: token, mountPath: /etc/outrider/token, readOnly: true}
            {{- with concat ($store.volumeMounts | default list) (.Values.volumeMounts | default list) }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: settings
          configMap:
            name: {{ include "outrider.name" . | quote }}
        - name: token
          secret:
            secretName: {{ .Values.token.secretName | quote }}
            items:
              - {key: {{ .Values.token.key | quote }}, path: token}
        {{- with concat ($store.volumes | default list) (.Values.volumes | default list) }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
