# See docs/deployment.md.

# The name of every object, and so the host in the brokers' sidecar.url. Empty for RELEASE-outrider, or for the release's
# own name if that contains "outrider".
fullnameOverride: ""
# Labels for every object and pod. They are not added to selectors, so an upgrade can change them.
commonLabels: {}

image:
  # Where you pushed the image that the Dockerfile builds.
  repository: outrider
  # Empty for the chart's appVersion.
  tag: ""
  # Such as sha256:0123... It is used instead of the tag.
  digest: ""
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

# The sidecar's prefetch.memory.budget. See docs/sizing.md.
memoryBudgetMiB: 256
# The container's requests and limits. The chart fills in what you leave out:
#   limits.memory    1.25 times memoryBudgetMiB plus 448 MiB. Less than memoryBudgetMiB plus 256 MiB is refused.
#   requests.memory  The limit.
#   requests.cpu     cpuRequest.
#   limits.cpu       None, because throttling would stall the broker's reads.
resources: {}
cpuRequest: 500m

# A disk cache in each pod, so that wide compressed replays and second readers download nothing twice.
diskCache:
  # 0 is none.
  budgetMiB: 0
  # A volume's source, such as {ephemeral: ...}. Without one it is an emptyDir, which goes with its pod.
  volume: {}

# Any other of the sidecar's settings in docs/configuration.md, such as prefetch.downloads.max: 64
# An unknown name is refused. They go into a ConfigMap, so give passwords and keys through env.
settings:
  log.format: json

# An existing Secret with the bearer token. The brokers need the same token.
token:
  secretName: outrider-token
  key: token

serviceAccount:
  create: true
  # Empty for the name of the other objects.
  name: ""
  # For IRSA: eks.amazonaws.com/role-arn: arn:aws:iam::ACCOUNT:role/ROLE
  # On GKE: iam.gke.io/gcp-service-account: NAME@PROJECT.iam.gserviceaccount.com
  # On AKS: azure.workload.identity/client-id: CLIENT_ID
  annotations: {}

# On AKS, workload identity also needs azure.workload.identity/use: "true".
podLabels: {}
podAnnotations: {}

# Yours are merged into these. Set a field to null to remove it, as OpenShift needs for the three ids.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile:
    type: RuntimeDefault
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities:
    drop: [ALL]

# The DaemonSet's. Empty for Kubernetes' default, which replaces one pod at a time.
updateStrategy: {}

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

# A StatefulSet that serves the bucket to Kafka's clients on port 9482; see docs/kafka-port.md. Its pods have the store, the
# settings, the memory and the volumes of the DaemonSet's. To show only some topics, put kafka.topics under settings.
kafkaPort:
  enabled: false
  # Leave out the DaemonSet, where there are no brokers.
  only: false
  replicas: 2
  # An existing Secret with the clients' password. It is not the brokers' token, which opens every topic.
  token:
    secretName: outrider-kafka-token
    key: token
  # Who may connect, if networkPolicy is enabled. The default is any pod in this namespace.
  clients:
    - podSelector: {}
  # Each pod's volume. That of the first holds the groups' committed offsets.
  storage: 1Gi
  storageClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

# Both need the Prometheus Operator. Its selectors may ask for labels.
# The PodMonitor scrapes the sidecars. The alerts also cover the plugin, whose metrics come from the brokers' exporter.
podMonitor:
  enabled: false
  labels: {}
alerts:
  enabled: false
  labels: {}

# Keep the pods on the nodes that brokers can run on. With private keys, a selector or a required affinity must.
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""

# For credentials of other kinds, and for TLS or encryption keys that settings name.
env: []
envFrom: []
volumes: []
volumeMounts: []
