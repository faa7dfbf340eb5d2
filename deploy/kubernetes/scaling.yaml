# Every API process reports the same depth, hence `max`. The depth counts running work too.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: specimen-cpu}
spec:
  scaleTargetRef: {name: specimen-cpu}
  minReplicaCount: 1
  maxReplicaCount: 20
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        query: max(specimen_queue_depth{queue="cpu"})
        threshold: "80"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: specimen-gpu}
spec:
  scaleTargetRef: {name: specimen-gpu}
  minReplicaCount: 0
  maxReplicaCount: 4
  cooldownPeriod: 600
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        query: max(specimen_queue_depth{queue="gpu"})
        threshold: "20"
