{{- /* What the chosen store adds to the pod, as YAML: settings, env, volumes, volumeMounts and supplementalGroups. */}}
{{- define "outrider.store" -}}
{{- $values := .Values | toYaml | fromYaml -}}
{{- if not (and $values.store $values.s3 $values.gcs $values.azure $values.filesystem) }}
{{- fail "the values lack some of this chart's defaults; upgrade with --reset-then-reuse-values instead of --reuse-values" }}
{{- else if .Values.s3.prefix }}
{{- fail "s3.prefix has been removed; rename it to store.prefix" }}
{{- end }}
{{- $type := .Values.store.type -}}
{{- $store := get $values $type -}}
{{- range $other, $field := dict "s3" "bucket" "gcs" "bucket" "azure" "container" "filesystem" "root" }}
{{- if and (ne $other $type) (dig $other $field "" $values) }}
{{- fail (printf "%s.%s is set, but store.type is %s; add --set store.type=%s, or remove it" $other $field $type $other) }}
{{- end }}
{{- end }}
{{- $secret := ($store.credentials).secretName -}}
settings:
  store.type: {{ $type }}
  store.prefix: {{ .Values.store.prefix | default "" | quote }}
{{- if eq $type "s3" }}
  s3.bucket: {{ required "s3.bucket is not set; add --set s3.bucket=NAME" $store.bucket | quote }}
  s3.region: {{ $store.region | default "" | quote }}
  s3.endpoint: {{ $store.endpoint | default "" | quote }}
  s3.path.style: {{ $store.pathStyle | default false | quote }}
{{- end }}

{{- if and (eq $type "s3") $secret }}
env:
  - name: AWS_ACCESS_KEY_ID
    valueFrom:
      secretKeyRef: {name: {{ $secret | quote }}, key: {{ $store.credentials.accessKeyIdKey | quote }}}
  - name: AWS_SECRET_ACCESS_KEY
    valueFrom:
      secretKeyRef: {name: {{ $secret | quote }}, key: {{ $store.credentials.secretAccessKeyKey | quote }}}

{{- else if eq $type "gcs" }}
  gcs.bucket: {{ required "gcs.bucket is not set; add --set gcs.bucket=NAME" $store.bucket | quote }}
  gcs.endpoint: {{ $store.endpoint | default "" | quote }}
{{- if $secret }}
  gcs.credentials.path: /etc/outrider/credentials/key.json
volumes:
  - name: store-credentials
    secret:
      secretName: {{ $secret | quote }}
      items: [{key: {{ $store.credentials.key | quote }}, path: key.json}]
volumeMounts:
  - {name: store-credentials, mountPath: /etc/outrider/credentials, readOnly: true}
{{- end }}

{{- else if eq $type "azure" }}
{{- $kind := $store.credentials.kind }}
{{- if and $secret (eq $kind "connectionString") }}
{{- if or $store.accountName $store.endpoint }}
{{- fail "a connection string names the account and the endpoint; remove azure.accountName and azure.endpoint" }}
{{- end }}
{{- else if not (or $store.accountName $store.endpoint .Values.env .Values.envFrom) }}
{{- fail "azure.accountName is not set; add --set azure.accountName=NAME" }}
{{- end }}
  azure.container: {{ required "azure.container is not set; add --set azure.container=NAME" $store.container | quote }}
  azure.account.name: {{ $store.accountName | default "" | quote }}
  azure.endpoint: {{ $store.endpoint | default "" | quote }}
{{- if $secret }}
env:
  - name: OUTRIDER_AZURE_{{ $kind | snakecase | upper }}
    valueFrom:
      secretKeyRef: {name: {{ $secret | quote }}, key: {{ $store.credentials.key | quote }}}
{{- end }}

{{- else if eq $type "filesystem" }}
  filesystem.root: {{ required "filesystem.root is not set; set it to the brokers' storage.root" $store.root | quote }}
{{- if not $store.volume }}
{{- fail "filesystem.volume is not set; name the brokers' volume, as in filesystem.volume.persistentVolumeClaim.claimName" }}
{{- end }}
{{- /* Kubernetes would hand the files of a writable volume over to this pod's fsGroup. */}}
{{- range $kind, $source := pick $store.volume "persistentVolumeClaim" "csi" "nfs" }}
{{- $_ := set $source "readOnly" true }}
{{- end }}
volumes:
  - {{ merge (dict "name" "store-folder") $store.volume | toJson }}
volumeMounts:
  - {name: store-folder, mountPath: {{ $store.root | quote }}, subPath: {{ $store.subPath | default "" | quote }}, readOnly: true}
supplementalGroups: {{ $store.supplementalGroups | default list | toJson }}
{{- end }}
{{- end }}
