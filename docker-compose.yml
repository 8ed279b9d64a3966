# docker compose up --build                                     on CPUs
# docker compose --profile gpu up --build gateway worker-gpu    on an NVIDIA GPU
name: peshkar

x-confined: &confined
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 40s
  networks: [private]

x-health: &health
  interval: 15s
  timeout: 40s
  retries: 4
  start_period: 5m

x-on-redis: &on-redis
  <<: *confined
  build: {context: ., target: service}
  user: "10001"
  volumes: ["password:/run/peshkar:ro"]
  entrypoint:
    - sh
    - -c
    - &with-password 'PESHKAR_REDIS_PASSWORD="$$(cat /run/peshkar/password)" exec peshkar "$$@"'
    - sh

x-worker: &worker
  <<: *on-redis
  command: [worker]
  healthcheck:
    <<: *health
    test: [CMD, sh, -c, *with-password, sh, status, --local]

x-triton: &triton
  <<: *confined
  user: "10001"
  entrypoint: [peshkar]
  # Open to the private network only: no port of it is published.
  command: [triton, --host, 0.0.0.0, --insecure]
  # Word vectors pass between Triton's processes through shared memory, 64 MB by default.
  shm_size: 4gb
  healthcheck:
    <<: *health
    test: [CMD, peshkar, triton, --check]

services:
  redis:
    <<: *confined
    image: redis:8.12.0
    user: redis
    working_dir: /data
    volumes: ["password:/data"]
    # The first start draws a password. It reaches Redis on standard input, not as an argument.
    # Nothing else is written to the volume: no text of a judgment ever goes to disk.
    entrypoint: [sh, -ec]
    command:
      - |
        [ -s password ] || od -An -N24 -tx1 /dev/urandom | tr -d ' \n' > password
        exec redis-server - <<END
        requirepass $$(cat password)
        maxmemory ${PESHKAR_REDIS_MEMORY:-2gb}
        maxmemory-policy noeviction
        save ""
        appendonly no
        END
    healthcheck:
      test: [CMD, sh, -c, 'REDISCLI_AUTH="$$(cat password)" redis-cli ping | grep -q PONG']
      interval: 3s
      retries: 10

  gateway:
    <<: *on-redis
    # Plain gRPC and HTTP are safe only because the ports are published on loopback.
    command: [gateway, --host, 0.0.0.0, --insecure, --http-port, "8080"]
    environment:
      PESHKAR_REDIS_URL: redis://redis:6379
      PESHKAR_HTTP_ALLOWED_HOST: gateway ${PESHKAR_HTTP_ALLOWED_HOST:-}
    networks: [private, published]
    ports:
      - "127.0.0.1:${PESHKAR_PORT:-50051}:50051"
      - "127.0.0.1:${PESHKAR_HTTP_PORT:-8080}:8080"
    depends_on:
      redis: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, peshkar, status, --server, "127.0.0.1:50051"]

  worker:
    <<: *worker
    environment:
      PESHKAR_REDIS_URL: redis://redis:6379
      PESHKAR_TRITON: triton:8001
      PESHKAR_SLOTS: ${PESHKAR_SLOTS:-8}
    depends_on:
      redis: {condition: service_healthy}
      triton: {condition: service_healthy}

  triton:
    <<: *triton
    build: {context: ., target: triton}
    environment:
      PESHKAR_DEVICE: cpu

  worker-gpu:
    <<: *worker
    profiles: [gpu]
    environment:
      PESHKAR_REDIS_URL: redis://redis:6379
      PESHKAR_TRITON: triton-gpu:8001
      PESHKAR_WORKERS: ${PESHKAR_WORKERS:-4}
      PESHKAR_SLOTS: ${PESHKAR_SLOTS:-16}
    depends_on:
      redis: {condition: service_healthy}
      triton-gpu: {condition: service_healthy}

  triton-gpu:
    <<: *triton
    profiles: [gpu]
    build: {context: ., target: triton-gpu}
    environment:
      PESHKAR_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

networks:
  # It has no route out, so nothing on it can call home.
  private: {internal: true}
  published: {}

volumes:
  password: {}
