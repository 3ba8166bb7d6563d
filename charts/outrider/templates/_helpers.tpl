{{- define "outrider.name" -}}
{{- $ofRelease := contains "outrider" .Release.Name | ternary .Release.Name (printf "%s-outrider" .Release.Name) -}}
{{- .Values.fullnameOverride | default $ofRelease | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{- /* Kubernetes refuses an upgrade that changes a DaemonSet's selector, so no value may reach this. */}}
{{- define "outrider.selector" -}}
app.kubernetes.io/name: outrider
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- /* Another name, because the DaemonSet's selector would match any pod that only had more labels. */}}
{{- define "outrider.kafkaSelector" -}}
app.kubernetes.io/name: outrider-kafka
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- /* Short enough for the labels that Kubernetes derives from a StatefulSet's name. */}}
{{- define "outrider.kafkaName" -}}
{{- include "outrider.name" . | trunc 46 | trimSuffix "-" }}-kafka
{{- end }}

{{- /* The selector's labels, with those of the values that .from names. An earlier one wins. */}}
{{- define "outrider.labels" -}}
{{- $labels := include (.selector | default "outrider.selector") .root | fromYaml -}}
{{- $selector := deepCopy $labels -}}
{{- range $value := reverse .from }}
{{- range $name, $text := get $.root.Values $value | default dict }}
{{- if and (hasKey $selector $name) (ne $text (get $selector $name)) }}
{{- fail (printf "the chart finds its pods by the label %s; remove it from %s" $name $value) }}
{{- end }}
{{- $_ := set $labels $name $text }}
{{- end }}
{{- end }}
{{- toYaml $labels -}}
{{- end }}

{{- /* An object's metadata. .name and .labels are optional. */}}
{{- define "outrider.metadata" -}}
{{- $root := .root -}}
{{- $labels := dict "app.kubernetes.io/version" $root.Chart.AppVersion "app.kubernetes.io/managed-by" $root.Release.Service -}}
{{- $common := include "outrider.labels" (dict "root" $root "from" (list "commonLabels")) | fromYaml -}}
name: {{ .name | default (include "outrider.name" $root) | quote }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- mergeOverwrite $labels $common (.labels | default dict) | toYaml | nindent 2 }}
{{- end }}

{{- define "outrider.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (include "outrider.name" .) -}}
{{- end }}

{{- define "outrider.image" -}}
{{- with .Values.image -}}
{{- if .digest }}{{ .repository }}@{{ .digest }}{{ else }}{{ .repository }}:{{ .tag | default $.Chart.AppVersion }}{{ end -}}
{{- end -}}
{{- end }}

{{- /* The pod's security context as YAML, with the groups that the store needs. */}}
{{- define "outrider.podSecurityContext" -}}
{{- $pod := .Values.podSecurityContext | default dict | deepCopy -}}
{{- with (include "outrider.store" . | fromYaml).supplementalGroups }}
{{- $_ := set $pod "supplementalGroups" (concat ($pod.supplementalGroups | default list) . | uniq) }}
{{- end }}
{{- toYaml $pod -}}
{{- end }}

{{- /* A DaemonSet runs on every node unless it is told otherwise, and a node has the Secrets of its pods. */}}
{{- define "outrider.checkPlacement" -}}
{{- $hasKeys := include "outrider.settings" . | regexMatch "(?m)^(encryption\\.private\\.keys|http\\.tls\\.key\\.file)=\\S" -}}
{{- range .Values.env }}
{{- $hasKeys = or $hasKeys (has .name (list "OUTRIDER_ENCRYPTION_PRIVATE_KEYS" "OUTRIDER_HTTP_TLS_KEY_FILE")) }}
{{- end }}
{{- /* What envFrom sets is unknown, but a key would have to come in a volume. */}}
{{- $hasKeys = or $hasKeys (and .Values.envFrom .Values.volumes) -}}
{{- $required := "requiredDuringSchedulingIgnoredDuringExecution" -}}
{{- $affinity := .Values.affinity | default dict -}}
{{- if and $hasKeys (not (or .Values.nodeSelector (dig "nodeAffinity" $required "" $affinity) (dig "podAffinity" $required "" $affinity))) }}
{{- fail "this would put private keys on every node; set nodeSelector, or a required affinity, to the brokers' nodes. If brokers run on all of them, say so with nodeSelector {kubernetes.io/os: linux}" }}
{{- end }}
{{- end }}
