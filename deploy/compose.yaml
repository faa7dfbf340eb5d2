# The whole service on one host. docs/operating.md gives the steps.
name: specimen

x-specimen: &specimen
  # Each service builds a tag of its own, from the same cached layers, so that no two builds race for one.
  build: {context: .., target: cpu}
  restart: unless-stopped
  init: true
  stop_grace_period: 35s
  environment:
    SPECIMEN_DATABASE_URL: postgresql://specimen:${DATABASE_PASSWORD:?letters and digits}@postgres/specimen
    SPECIMEN_STORE: s3://specimen/service
    SPECIMEN_STORE_OPTIONS: >-
      {"key": "specimen", "secret": "${STORE_SECRET:?letters and digits}", "endpoint_url": "http://s3:8333"}
  depends_on:
    postgres: {condition: service_healthy}
    bucket: {condition: service_completed_successfully}

services:
  api:
    <<: *specimen
    command: [serve, --host, 0.0.0.0, --workers, "0"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8000/readyz').raise_for_status()"]
      interval: 15s

  cpu-worker:
    <<: *specimen
    command: [worker, --queue, cpu]

  # Runs what needs torch, on the CPU. compose.gpu.yaml gives it a GPU.
  gpu-worker:
    <<: *specimen
    build: {context: .., target: cuda}
    command: [worker, --queue, gpu]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: specimen
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD}
    # Enough for a host with 128 cores.
    command: [postgres, -c, max_connections=300]
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, specimen]
      interval: 5s

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command: [server, -s3, -dir=/data, -volume.max=0, -master.volumeSizeLimitMB=4096]
    environment:
      AWS_ACCESS_KEY_ID: specimen
      AWS_SECRET_ACCESS_KEY: ${STORE_SECRET}
    volumes: ["files:/data"]

  bucket:
    <<: *specimen
    restart: on-failure
    depends_on: [s3]
    entrypoint: [python, -c]
    command:
      - |
        import json, os, s3fs
        store = s3fs.S3FileSystem(**json.loads(os.environ["SPECIMEN_STORE_OPTIONS"]))
        store.exists("specimen") or store.call_s3("create_bucket", Bucket="specimen")

volumes:
  database:
  files:
