# See docs/deployment.md.

image:
  # Where you pushed the image that the Dockerfile builds.
  repository: outrider
  # Empty for the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The same as the brokers' plugin has. The bucket is required.
s3:
  bucket: ""
  prefix: ""
  region: ""
  endpoint: ""
  pathStyle: false

# prefetch.memory.budget. The pod's memory request and limit are 1.25 times this plus 448 MiB.
memoryBudgetMiB: 256
# There is no CPU limit, because throttling would stall the broker's reads.
cpuRequest: 500m

# Any other setting of docs/configuration.md, such as prefetch.downloads.max: 64
settings:
  log.format: json

# An existing Secret with the bearer token. The brokers need the same token.
token:
  secretName: outrider-token
  key: token

serviceAccount:
  create: true
  # Empty for the release's name.
  name: ""
  # For IRSA: eks.amazonaws.com/role-arn: arn:aws:iam::ACCOUNT:role/ROLE
  annotations: {}

networkPolicy:
  enabled: true
  # Who may reach the data port. The default is Strimzi's brokers in this namespace.
  brokers:
    - podSelector:
        matchLabels:
          strimzi.io/component-type: kafka
  # Who may reach the admin port, which shows topic names but no records.
  monitoring:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: monitoring

# Both need the Prometheus Operator. Its selectors may ask for labels.
podMonitor:
  enabled: false
  labels: {}
alerts:
  enabled: false
  labels: {}

# Keep the pods on the nodes that brokers can run on.
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""

# For credentials other than IRSA, and for TLS or encryption keys that settings name.
envFrom: []
volumes: []
volumeMounts: []
