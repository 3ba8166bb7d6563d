{{- $memory := printf "%dMi" (add (div (mul .Values.memoryBudgetMiB 5) 4) 448) -}}
{{- $store := include "outrider.store" . | fromYaml -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "outrider.metadata" . | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "outrider.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "outrider.selector" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      annotations:
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
        checksum/settings: {{ include "outrider.settings" . | sha256sum | quote }}
    spec:
      serviceAccountName: {{ include "outrider.serviceAccount" . }}
      # A workload identity mounts a token of its own, and the sidecar never calls Kubernetes.
      automountServiceAccountToken: false
      # Kubernetes would add OUTRIDER_* variables, which is where settings come from.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        {{- with $store.supplementalGroups }}
        supplementalGroups: {{ toJson . }}
        {{- end }}
        seccompProfile:
          type: RuntimeDefault
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      containers:
        - name: outrider
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve, --config, /etc/outrider/settings/outrider.properties]
          {{- with $store.env }}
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
            requests:
              cpu: {{ .Values.cpuRequest | quote }}
              memory: {{ $memory }}
            limits:
              memory: {{ $memory }}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: settings, mountPath: /etc/outrider/settings, readOnly: true}
            - {name: token, mountPath: /etc/outrider/token, readOnly: true}
            {{- with concat ($store.volumeMounts | default list) (.Values.volumeMounts | default list) }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: settings
          configMap:
            name: {{ include "outrider.name" . }}
        - name: token
          secret:
            secretName: {{ .Values.token.secretName | quote }}
            items:
              - {key: {{ .Values.token.key | quote }}, path: token}
        {{- with concat ($store.volumes | default list) (.Values.volumes | default list) }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
