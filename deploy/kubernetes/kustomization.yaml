# Needs PostgreSQL, an S3 bucket, Prometheus and KEDA, and the secret `specimen`: see docs/operating.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [api.yaml, workers.yaml, scaling.yaml]
patches:
  - path: pod.yaml
    target: {kind: Deployment}
