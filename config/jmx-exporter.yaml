# Rules for the Prometheus JMX exporter, which turn the plugin's MBeans into metrics named outrider_plugin_*.
# Use this file as it is, or copy its rules into the file that your brokers already have. See docs/plugin-metrics.md.
# The label "plugin" appears only on a second plugin in one JVM.
includeObjectNames: ["dev.outrider:*"]
rules:
  - pattern: 'dev\.outrider<type=Info, version=([^,>]+)(?:, plugin=(\d+))?><>value:'
    name: outrider_plugin_version
    type: GAUGE
    labels: {version: $1, plugin: $2}
    attrNameSnakeCase: true

  # Uploads and deletes.
  - pattern: 'dev\.outrider<type=Segments, operation=(\w+)(?:, plugin=(\d+))?><>count:'
    name: outrider_plugin_$1s_total
    type: COUNTER
    labels: {plugin: $2}
    attrNameSnakeCase: true
  - pattern: 'dev\.outrider<type=Segments, operation=(\w+)(?:, plugin=(\d+))?><>max_seconds:'
    name: outrider_plugin_$1_max_seconds
    type: GAUGE
    labels: {plugin: $2}
    attrNameSnakeCase: true
  - pattern: 'dev\.outrider<type=Segments, operation=(\w+)(?:, plugin=(\d+))?><>(\w+):'
    name: outrider_plugin_$1_$3_total
    type: COUNTER
    labels: {plugin: $2}
    attrNameSnakeCase: true

  # The same by topic. Without these three rules, no metric has a topic label.
  - pattern: 'dev\.outrider<type=TopicSegments, operation=(\w+), topic=([^,>]+)(?:, plugin=(\d+))?><>count:'
    name: outrider_plugin_topic_$1s_total
    type: COUNTER
    labels: {topic: $2, plugin: $3}
    attrNameSnakeCase: true
  - pattern: 'dev\.outrider<type=TopicSegments, operation=(\w+), topic=([^,>]+)(?:, plugin=(\d+))?><>max_seconds:'
    name: outrider_plugin_topic_$1_max_seconds
    type: GAUGE
    labels: {topic: $2, plugin: $3}
    attrNameSnakeCase: true
  - pattern: 'dev\.outrider<type=TopicSegments, operation=(\w+), topic=([^,>]+)(?:, plugin=(\d+))?><>(\w+):'
    name: outrider_plugin_topic_$1_$4_total
    type: COUNTER
    labels: {topic: $2, plugin: $3}
    attrNameSnakeCase: true

  # Reads.
  - pattern: 'dev\.outrider<type=Reads, path=(\w+), kind=(\w+)(?:, plugin=(\d+))?><>count:'
    name: outrider_plugin_reads_total
    type: COUNTER
    labels: {path: $1, kind: $2, plugin: $3}
    attrNameSnakeCase: true
  - pattern: 'dev\.outrider<type=Reads, path=(\w+), kind=(\w+)(?:, plugin=(\d+))?><>max_seconds:'
    name: outrider_plugin_read_max_seconds
    type: GAUGE
    labels: {path: $1, kind: $2, plugin: $3}
    attrNameSnakeCase: true
  - pattern: 'dev\.outrider<type=Reads, path=(\w+), kind=(\w+)(?:, plugin=(\d+))?><>(\w+):'
    name: outrider_plugin_read_$4_total
    type: COUNTER
    labels: {path: $1, kind: $2, plugin: $3}
    attrNameSnakeCase: true

  # Requests to the store.
  - pattern: 'dev\.outrider<type=StoreRequests, operation=(\w+)(?:, plugin=(\d+))?><>seconds:'
    name: outrider_plugin_store_request_seconds_total
    type: COUNTER
    labels: {operation: $1, plugin: $2}
    attrNameSnakeCase: true
  - pattern: 'dev\.outrider<type=StoreRequests, operation=(\w+)(?:, plugin=(\d+))?><>max_seconds:'
    name: outrider_plugin_store_request_max_seconds
    type: GAUGE
    labels: {operation: $1, plugin: $2}
    attrNameSnakeCase: true
  - pattern: 'dev\.outrider<type=StoreRequests, operation=(\w+)(?:, plugin=(\d+))?><>(\w+):'
    name: outrider_plugin_store_requests_total
    help: Requests to the store, with each retry, by how they ended.
    type: COUNTER
    labels: {operation: $1, outcome: $3, plugin: $2}
    attrNameSnakeCase: true

  # Reading ahead inside the broker.
  - pattern: 'dev\.outrider<type=Engine(?:, plugin=(\d+))?><>(hits|misses|retries|hedges|disk_failures|(?:delivered|downloaded|wasted|disk_hit|disk_dropped)_bytes):'
    name: outrider_plugin_engine_$2_total
    type: COUNTER
    labels: {plugin: $1}
    attrNameSnakeCase: true
  - pattern: 'dev\.outrider<type=Engine(?:, plugin=(\d+))?><>(\w+):'
    name: outrider_plugin_engine_$2
    type: GAUGE
    labels: {plugin: $1}
    attrNameSnakeCase: true

  # The sidecar, as the plugin sees it.
  - pattern: 'dev\.outrider<type=Sidecar(?:, plugin=(\d+))?><>(\w+):'
    name: outrider_plugin_sidecar_$2
    type: GAUGE
    labels: {plugin: $1}
    attrNameSnakeCase: true
  - pattern: 'dev\.outrider<type=Plugin(?:, plugin=(\d+))?><>(\w+_reads):'
    name: outrider_plugin_$2_total
    type: COUNTER
    labels: {plugin: $1}
    attrNameSnakeCase: true
  - pattern: 'dev\.outrider<type=Plugin(?:, plugin=(\d+))?><>(\w+):'
    name: outrider_plugin_$2
    type: GAUGE
    labels: {plugin: $1}
    attrNameSnakeCase: true
