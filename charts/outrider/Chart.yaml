apiVersion: v2
name: outrider
description: A read accelerator for Kafka tiered storage, with one pod on each broker's node
type: application
version: 0.2.0
appVersion: 0.2.0
# For a Service's internalTrafficPolicy.
kubeVersion: ">=1.26.0-0"
