# See docs/deployment.md.

image:
  # Where you pushed the image that the Dockerfile builds.
  repository: outrider
  # Empty for the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The same as the brokers' plugin has. Fill in the section of the one store that you use.
store:
  # s3, gcs, azure or filesystem.
  type: s3
  # The plugin's key.prefix.
  prefix: ""

s3:
  bucket: ""
  # Another name for store.prefix.
  prefix: ""
  region: ""
  endpoint: ""
  pathStyle: false
  # An existing Secret with an access key. Without one, the pod's identity is used.
  credentials:
    secretName: ""
    accessKeyIdKey: AWS_ACCESS_KEY_ID
    secretAccessKeyKey: AWS_SECRET_ACCESS_KEY

gcs:
  bucket: ""
  endpoint: ""
  # An existing Secret with a service account's JSON key. Without one, the pod's identity is used.
  credentials:
    secretName: ""
    key: key.json

azure:
  container: ""
  # Not with a connection string, which names both.
  accountName: ""
  endpoint: ""
  # An existing Secret. Without one, the pod's identity is used.
  credentials:
    secretName: ""
    key: key
    # What it holds: accountKey, sasToken or connectionString.
    kind: accountKey

filesystem:
  # The brokers' storage.root. The volume is mounted at this path too, because the plugin and the sidecar compare them.
  root: ""
  # The source of the brokers' volume, such as persistentVolumeClaim: {claimName: tiered}. It is mounted read-only.
  volume: {}
  # The folder within that volume, if it is not the whole.
  subPath: ""
  # Groups that may read the brokers' files.
  supplementalGroups: []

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
  # On GKE: iam.gke.io/gcp-service-account: NAME@PROJECT.iam.gserviceaccount.com
  # On AKS: azure.workload.identity/client-id: CLIENT_ID
  annotations: {}

# On AKS, workload identity also needs azure.workload.identity/use: "true".
podLabels: {}
podAnnotations: {}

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

# For credentials of other kinds, and for TLS or encryption keys that settings name.
envFrom: []
volumes: []
volumeMounts: []
