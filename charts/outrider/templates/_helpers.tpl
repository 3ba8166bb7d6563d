{{- /*
After 'helm upgrade --reuse-values', a value that the installed chart did not have is absent rather than at its default.
Every template allows for that.
*/}}

{{- define "outrider.name" -}}
{{- $ofRelease := contains "outrider" .Release.Name | ternary .Release.Name (printf "%s-outrider" .Release.Name) -}}
{{- .Values.fullnameOverride | default $ofRelease | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{- /* Kubernetes refuses an upgrade that changes a DaemonSet's selector, so no value may reach this. */}}
{{- define "outrider.selector" -}}
app.kubernetes.io/name: outrider
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- /* The selector's labels, with those of the values that .from names. An earlier one wins. */}}
{{- define "outrider.labels" -}}
{{- $labels := include "outrider.selector" .root | fromYaml -}}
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

{{- /*
The two security contexts, as YAML under "pod" and "container". Their defaults are in values.yaml, where null can remove
one. They are repeated here for reused values from before they were there, which must not leave the pod without them.
Such values are known by a key that is missing. Nobody adds all of these in an upgrade, because they name two stores.
*/}}
{{- define "outrider.securityContexts" -}}
{{- $pod := .Values.podSecurityContext | default dict | deepCopy -}}
{{- $container := .Values.securityContext | default dict | deepCopy -}}
{{- if not (and (hasKey .Values "fullnameOverride") (hasKey .Values "gcs") (hasKey .Values "azure")) }}
{{- $pod = mergeOverwrite (dict
  "runAsNonRoot" true "runAsUser" 10001 "runAsGroup" 10001 "fsGroup" 10001
  "seccompProfile" (dict "type" "RuntimeDefault")) $pod }}
{{- $container = mergeOverwrite (dict
  "readOnlyRootFilesystem" true "allowPrivilegeEscalation" false "capabilities" (dict "drop" (list "ALL"))) $container }}
{{- end }}
{{- with (include "outrider.store" . | fromYaml).supplementalGroups }}
{{- $_ := set $pod "supplementalGroups" (concat ($pod.supplementalGroups | default list) . | uniq) }}
{{- end }}
{{- dict "pod" $pod "container" $container | toYaml -}}
{{- end }}
