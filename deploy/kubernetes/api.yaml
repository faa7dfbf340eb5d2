apiVersion: apps/v1
kind: Deployment
metadata: {name: specimen-api}
spec:
  replicas: 2
  strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  selector: {matchLabels: {app: specimen-api}}
  template:
    metadata: {labels: {app: specimen-api}}
    spec:
      containers:
        - name: specimen
          image: specimen:cpu
          args: [serve, --host, 0.0.0.0, --workers, "0"]
          ports: [{name: http, containerPort: 8000}]
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 60}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: http}, timeoutSeconds: 5}
          resources: {requests: {cpu: 500m, memory: 512Mi}, limits: {memory: 2Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: specimen}
spec:
  selector: {app: specimen-api}
  ports: [{name: http, port: 80, targetPort: http}]
