{{- /* A Kubernetes quantity, such as 1.5Gi or 250m, in thousandths of its unit. The schema has checked its form. */}}
{{- define "outrider.thousandths" -}}
{{- $suffix := toString . | regexFind "[A-Za-z]*$" -}}
{{- $factors := dict "" 1 "m" 0.001 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 -}}
{{- mulf (toString . | trimSuffix $suffix | float64) (get $factors $suffix) 1000 | int64 -}}
{{- end }}

{{- /* A quantity of memory in whole MiB, rounded down. */}}
{{- define "outrider.mebibytes" -}}
{{- div (include "outrider.thousandths" .) 1048576000 -}}
{{- end }}

{{- /* The memory limit that holds even if the heap and the direct memory both fill up. */}}
{{- define "outrider.safeMebibytes" -}}
{{- add (div (mul .Values.memoryBudgetMiB 5) 4) 448 -}}
{{- end }}

{{- /* The container's resources, as YAML. What the values leave out is filled in, with no request above its limit. */}}
{{- define "outrider.resources" -}}
{{- $resources := .Values.resources | default dict | deepCopy -}}
{{- $requests := $resources.requests | default dict -}}
{{- $limits := $resources.limits | default dict -}}
{{- $safe := include "outrider.safeMebibytes" . | int64 -}}
{{- range $quantities := list $requests $limits }}
{{- range $name, $quantity := $quantities }}
{{- if kindIs "invalid" $quantity }}
{{- $_ := unset $quantities $name }}
{{- end }}
{{- end }}
{{- end }}

{{- if not (hasKey $limits "memory") }}
{{- $requested := include "outrider.mebibytes" ($requests.memory | default 0) | int64 }}
{{- $_ := set $limits "memory" (ge $requested $safe | ternary $requests.memory (printf "%dMi" $safe)) }}
{{- end }}
{{- if not (hasKey $requests "memory") }}
{{- $_ := set $requests "memory" $limits.memory }}
{{- end }}
{{- if not (hasKey $requests "cpu") }}
{{- $cpu := toString .Values.cpuRequest }}
{{- if and $limits.cpu (lt (include "outrider.thousandths" $limits.cpu | int64) (include "outrider.thousandths" $cpu | int64)) }}
{{- $cpu = $limits.cpu }}
{{- end }}
{{- $_ := set $requests "cpu" $cpu }}
{{- end }}

{{- /* The sidecar makes the same check when it starts. */}}
{{- $least := add .Values.memoryBudgetMiB 256 }}
{{- if lt (include "outrider.mebibytes" $limits.memory | int64) $least }}
{{- fail (printf "resources.limits.memory is %v, but with memoryBudgetMiB=%d the sidecar does not start in less than %dMi; raise the limit to %dMi, leave it out, or lower memoryBudgetMiB" $limits.memory (int .Values.memoryBudgetMiB) $least $safe) }}
{{- end }}
{{- $_ := set $resources "requests" $requests }}
{{- $_ := set $resources "limits" $limits }}
{{- toYaml $resources -}}
{{- end }}
