# Several machines, which share Postgres and a bucket but no disk. docs/containers.md explains it.
name: patchwood-cluster

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: ${S3_ACCESS_KEY:?choose a name for the S3 user}
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?choose a password for the S3 user}

x-shared-store: &shared-store
  <<: *s3-keys
  PATCHWOOD_DATABASE_URL: postgresql://patchwood:${POSTGRES_PASSWORD:?choose one of letters and digits}@${STORE_ADDRESS:-postgres}/patchwood
  PATCHWOOD_BLOB_URL: s3://patchwood
  AWS_ENDPOINT_URL: http://${STORE_ADDRESS:-s3}:8333
  AWS_ALLOW_HTTP: "true"
  AWS_REGION: us-east-1

x-patchwood: &patchwood
  # It is confined as on one machine.
  extends: {file: docker-compose.yml, service: patchwood}
  depends_on:
    postgres: {condition: service_healthy}
    bucket: {condition: service_completed_successfully}

x-seaweedfs: &seaweedfs chrislusf/seaweedfs:4.18

services:
  api:
    <<: *patchwood
    environment:
      <<: *shared-store
      PATCHWOOD_API_KEY: ${PATCHWOOD_API_KEY:?choose the key that clients will send}
      PATCHWOOD_WORKERS: 0
    # With no name, each container gets a volume of its own, for scratch files and caches.
    volumes: !override [/store]

  worker:
    <<: *patchwood
    command: [worker]
    environment: !override
      <<: *shared-store
    volumes: !override [/store]
    ports: !reset []
    healthcheck: {disable: true}
    scale: 2

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: patchwood
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose one of letters and digits}
      POSTGRES_DB: patchwood
    ports: ["${STORE_ADDRESS:-127.0.0.1}:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      # Over TCP, since the image's first-time setup already answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=patchwood]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

  s3:
    image: *seaweedfs
    command:
      - server
      - -dir=/data
      - -ip=s3
      - -s3
      - -s3.port.iceberg=0
      - -master.telemetry=false
      # Storage grows in small steps, for as long as the disk has room.
      - -master.volumePreallocate=false
      - -master.volumeSizeLimitMB=256
      - -volume.max=0
      - -volume.preStopSeconds=1
    environment: *s3-keys
    # Publish no other port: only this one asks for the keys.
    ports: ["${STORE_ADDRESS:-127.0.0.1}:8333:8333"]
    volumes: ["s3:/data"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://s3:8333/healthz"]
      interval: 5s
      start_period: 60s
    stop_grace_period: 60s
    restart: unless-stopped

  bucket:
    image: *seaweedfs
    entrypoint: [sh, -c]
    # The listing decides, since the bucket may be there from an earlier start.
    command:
      - |
        echo s3.bucket.create -name patchwood | weed shell -master=s3:9333
        echo s3.bucket.list | weed shell -master=s3:9333 | grep -w patchwood
    depends_on:
      s3: {condition: service_healthy}

volumes:
  postgres:
  s3:
