# Each lane asks for its workers; a threshold is how many of them one pod has, and the largest need wins.
# Every API process reports the same figures, hence `max`.
# The most pods fit the 100 connections of a default PostgreSQL: see "Connections" in docs/operating.md.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: specimen-cpu}
spec:
  scaleTargetRef: {name: specimen-cpu}
  minReplicaCount: 1
  maxReplicaCount: 4
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        query: max(specimen_workers_wanted{lane="cpu"})
        threshold: "4"
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        query: max(specimen_workers_wanted{lane="cpu-long"})
        threshold: "1"
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        query: max(specimen_workers_wanted{lane="cpu-vendor"})
        threshold: "1"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: specimen-gpu}
spec:
  scaleTargetRef: {name: specimen-gpu}
  minReplicaCount: 0
  maxReplicaCount: 3
  cooldownPeriod: 600
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        query: max(specimen_workers_wanted{lane="gpu"})
        threshold: "1"
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        query: max(specimen_workers_wanted{lane="gpu-long"})
        threshold: "1"
