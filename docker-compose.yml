# Kafka, Redis, the three services, Prometheus and Grafana. Secrets are generated on the first start:
#   docker compose up --detach
#   docker compose exec predictor cat /secrets/token      # or ask-token, or report-token
#   docker compose exec grafana cat /secrets/grafana-password
name: runcast

x-service: &service
  build:
    context: .
    dockerfile: infra/docker/Dockerfile
  restart: unless-stopped
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  volumes: ["secrets:/secrets:ro"]
  depends_on:
    redis: { condition: service_healthy }

x-environment: &environment
  RUNCAST_TOKEN_FILE: /secrets/token
  RUNCAST_ASK_TOKEN_FILE: /secrets/ask-token
  RUNCAST_REPORT_TOKEN_FILE: /secrets/report-token
  RUNCAST_REDIS_URL_FILE: /secrets/redis-url

services:
  collector:
    <<: *service
    command: [collector]
    environment:
      <<: *environment
      RUNCAST_PORT: 7861
      RUNCAST_KAFKA_BROKERS: kafka:19092
    ports: ["127.0.0.1:7861:7861"]
    depends_on:
      redis: { condition: service_healthy }
      kafka: { condition: service_healthy }

  trainer:
    <<: *service
    command: [trainer]
    # Niceness does not reach across containers.
    cpu_shares: 128
    environment:
      <<: *environment
      RUNCAST_PORT: 7862

  predictor:
    <<: *service
    command: [predictor]
    environment:
      <<: *environment
      RUNCAST_PORT: 7860
      # Events are passed on, so this one address serves every route.
      RUNCAST_COLLECTOR_URL: http://collector:7861
    ports: ["127.0.0.1:7860:7860"]

  secrets:
    image: redis:7.4-alpine
    entrypoint: [sh, /generate-secrets.sh, /secrets]
    network_mode: none
    volumes:
      - secrets:/secrets
      - ./infra/docker/generate-secrets.sh:/generate-secrets.sh:ro

  redis:
    image: redis:7.4-alpine
    command: [redis-server, /secrets/redis.conf]
    restart: unless-stopped
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data", "secrets:/secrets:ro"]
    depends_on:
      secrets: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD-SHELL, "REDISCLI_AUTH=$$(cat /secrets/redis-password) redis-cli ping | grep -q PONG"]
      interval: 5s
      start_period: 60s

  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,PLAINTEXT://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,PLAINTEXT://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      interval: 15s
      timeout: 15s
      start_period: 90s

  # Publishes no port: it has no password, and its labels name your tasks.
  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    volumes:
      - prometheus:/prometheus
      - secrets:/secrets:ro
      - ./infra/prometheus:/etc/prometheus:ro
    depends_on:
      secrets: { condition: service_completed_successfully }

  grafana:
    image: grafana/grafana:12.1.1
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /secrets/grafana-password
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/runcast.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - grafana:/var/lib/grafana
      - secrets:/secrets:ro
      - ./infra/grafana/generated/provisioning:/etc/grafana/provisioning:ro
      - ./infra/grafana/generated/dashboards:/etc/grafana/dashboards:ro
    depends_on:
      secrets: { condition: service_completed_successfully }
      prometheus: { condition: service_started }

volumes:
  grafana:
  kafka:
  prometheus:
  redis:
  secrets:
