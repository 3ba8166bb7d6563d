{{- /* The settings on which the probes, the Service, the token and the memory limit depend, as YAML. */}}
{{- define "outrider.fixedSettings" -}}
prefetch.memory.budget: {{ int .Values.memoryBudgetMiB }}MiB
http.host: 0.0.0.0
http.port: 9480
http.socket: ""
http.token.file: /etc/outrider/token/token
admin.host: 0.0.0.0
admin.port: 9481
{{- with (.Values.diskCache).budgetMiB }}
prefetch.disk.path: /var/cache/outrider
prefetch.disk.budget: {{ int . }}MiB
{{- end }}
{{- end }}

{{- /*
Puts each value of .tree into .flat under its dotted name, because --set settings.log.level=debug makes nested maps.
Those come last, so that --set overrides the same name in a file.
*/}}
{{- define "outrider.flatten" -}}
{{- range $name, $value := .tree }}
{{- if not (kindIs "map" $value) }}
{{- /* Helm reads numbers as floats, and would print large ones with an exponent. */}}
{{- $_ := set $.flat (print $.prefix $name) (kindIs "float64" $value | ternary (int64 $value) $value | toString) }}
{{- end }}
{{- end }}
{{- range $name, $value := .tree }}
{{- if kindIs "map" $value }}
{{- include "outrider.flatten" (dict "tree" $value "flat" $.flat "prefix" (print $.prefix $name ".")) }}
{{- end }}
{{- end }}
{{- end }}

{{- /* The sidecar's properties file. A name that would stop the sidecar stops the installation instead. */}}
{{- define "outrider.settings" -}}
{{- $own := merge (include "outrider.store" . | fromYaml).settings (include "outrider.fixedSettings" . | fromYaml) -}}
{{- $reserved := keys $own -}}
{{- $known := regexFindAll "(?m)^[a-z][a-z0-9.]*" (.Files.Get "files/settings.txt") -1 -}}
{{- $otherStores := without (list "s3" "gcs" "azure" "filesystem") .Values.store.type -}}
{{- $given := dict -}}
{{- include "outrider.flatten" (dict "tree" .Values.settings "flat" $given "prefix" "") -}}
{{- range $name, $value := $given }}
{{- $group := splitList "." $name | first }}
{{- if has $name (list "s3.prefix" "s3.request.timeout") }}
{{- fail (printf "%s under settings has been removed; rename it to %s" $name (replace "s3." "store." $name)) }}
{{- else if and (eq $group "kafka") (has $name $known) (ne $name "kafka.topics") }}
{{- fail (printf "the chart sets %s; remove it from settings, and set kafkaPort.enabled" $name) }}
{{- else if has $name $reserved }}
{{- fail (printf "the chart sets %s from its other values; remove it from settings" $name) }}
{{- else if not (has $name $known) }}
{{- $similar := list }}
{{- range $known }}
{{- if and (hasPrefix (print $group ".") .) (not (has . $reserved)) }}
{{- $similar = append $similar . }}
{{- end }}
{{- end }}
{{- $remedy := empty $similar | ternary "remove it, or see docs/configuration.md" (print "did you mean one of " (join ", " $similar) "?") }}
{{- fail (printf "unknown setting %s under settings; %s" $name $remedy) }}
{{- else if and $value (has $group $otherStores) }}
{{- fail (printf "%s under settings needs store.type=%s; set that, or remove it" $name $group) }}
{{- end }}
{{- end }}
{{- range $name, $value := $own }}
{{ $name }}={{ $value }}
{{- end }}
{{- range $name, $value := $given }}
{{ $name }}={{ $value }}
{{- end }}
{{- end }}

{{- /* The container's variables, as a YAML list under "env": the store's, then those of the values. */}}
{{- define "outrider.env" -}}
{{- $ofStore := (include "outrider.store" . | fromYaml).env | default list -}}
{{- $taken := list -}}
{{- range $ofStore }}
{{- $taken = append $taken .name }}
{{- end }}
{{- /* A variable overrides the file. */}}
{{- range include "outrider.fixedSettings" . | fromYaml | keys }}
{{- $taken = append $taken (print "OUTRIDER_" (replace "." "_" . | upper)) }}
{{- end }}
{{- range .Values.env }}
{{- if has .name $taken }}
{{- fail (printf "the chart sets %s from its other values; remove it from env" .name) }}
{{- end }}
{{- end }}
{{- dict "env" (concat $ofStore (.Values.env | default list)) | toYaml -}}
{{- end }}
