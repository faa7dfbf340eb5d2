apiVersion: apps/v1
kind: Deployment
metadata: {name: specimen-cpu}
spec:
  selector: {matchLabels: {app: specimen-cpu}}
  strategy: {type: Recreate}  # a batch needs one version throughout, and extra pods would need connections
  template:
    metadata: {labels: {app: specimen-cpu}}
    spec:
      containers:
        - name: specimen
          image: specimen:cpu
          # Named, since a pod sees all of its node's cores.
          args: [worker, --queue, cpu, --workers, "4"]
          resources: {requests: {cpu: "4", memory: 3Gi}, limits: {memory: 6Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: specimen-gpu}
spec:
  selector: {matchLabels: {app: specimen-gpu}}
  strategy: {type: Recreate}
  template:
    metadata: {labels: {app: specimen-gpu}}
    spec:
      # The limit of one GPU is what brings the pod to a node that has one.
      tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
      containers:
        - name: specimen
          image: specimen:cuda
          args: [worker, --queue, gpu]
          resources: {requests: {cpu: "4", memory: 8Gi}, limits: {memory: 16Gi, nvidia.com/gpu: "1"}}
