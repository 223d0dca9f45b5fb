# One broker, no authentication but the gateway's: for a single machine. The servers' ports are those of `npm run stack`.
name: handoff-ledger

x-probe: &probe
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 60s

x-service: &service
  build:
    context: .
    dockerfile: infra/Dockerfile
  init: true
  restart: unless-stopped
  environment: &connections
    HANDOFF_LEDGER: kafka://kafka:29092
    HANDOFF_REDIS: redis://redis:6379
    HANDOFF_REGISTRY: http://schema-registry:8081
  depends_on:
    kafka: { condition: service_healthy }
    schema-registry: { condition: service_healthy }
    redis: { condition: service_healthy }
  healthcheck:
    <<: *probe
    test:
      - CMD
      - node
      - -e
      - 'fetch("http://127.0.0.1:8080/readyz").then((reply) => process.exit(reply.ok ? 0 : 1))'

services:
  kafka:
    image: confluentinc/cp-kafka:8.3.0
    restart: unless-stopped
    ports:
      - 127.0.0.1:19092:19092
    environment:
      # The volume is formatted with this id and refuses another.
      CLUSTER_ID: AWt3I-iPHnYHkrT1qxry_A
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:29093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      # Containers and the host reach the broker at different addresses, so each has its own listener.
      KAFKA_LISTENERS: INTERNAL://0.0.0.0:29092,HOST://0.0.0.0:19092,CONTROLLER://kafka:29093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:29092,HOST://127.0.0.1:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
    volumes:
      - kafka-data:/var/lib/kafka/data
    healthcheck:
      <<: *probe
      test: [CMD, kafka-topics, --bootstrap-server, "kafka:29092", --list]

  # It has no volume, because it keeps the schemas in a Kafka topic.
  schema-registry:
    image: confluentinc/cp-schema-registry:8.3.0
    restart: unless-stopped
    ports:
      - 127.0.0.1:18081:8081
    environment:
      SCHEMA_REGISTRY_HOST_NAME: schema-registry
      SCHEMA_REGISTRY_LISTENERS: http://0.0.0.0:8081
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: PLAINTEXT://kafka:29092
      SCHEMA_REGISTRY_KAFKASTORE_TOPIC_REPLICATION_FACTOR: 1
    depends_on:
      kafka: { condition: service_healthy }
    healthcheck:
      <<: *probe
      # Bash alone, because the image's minimal base cannot be relied on to have curl.
      test:
        - CMD
        - bash
        - -c
        - >-
          exec 3<>/dev/tcp/127.0.0.1/8081 &&
          printf 'GET /subjects HTTP/1.0\r\nHost: localhost\r\n\r\n' >&3 &&
          read -r _ status _ <&3 && [ "$$status" = 200 ]

  redis:
    image: redis:8.8
    restart: unless-stopped
    # Eviction could drop an envelope and keep the checkpoint that says it was stored.
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    ports:
      - 127.0.0.1:16379:6379
    volumes:
      - redis-data:/data
    healthcheck:
      <<: *probe
      test: [CMD, redis-cli, -e, ping]

  projector:
    <<: *service
    command: [projector, --port, "8080", --host, 0.0.0.0]

  auditor:
    <<: *service
    command: [auditor, --port, "8080", --host, 0.0.0.0]
    environment:
      <<: *connections
      HANDOFF_HOME: /data
    volumes:
      - auditor-data:/data

  # It needs a file of tokens, so it starts only with --profile gateway.
  gateway:
    <<: *service
    profiles: [gateway]
    command: [gateway, --port, "8080", --host, 0.0.0.0, --tokens, /run/secrets/tokens]
    ports:
      - 127.0.0.1:7420:8080
    secrets: [tokens]
    # Its index is kept here.
    volumes:
      - gateway-data:/data

secrets:
  tokens:
    file: ${HANDOFF_TOKENS:-./tokens.yaml}

volumes:
  kafka-data:
  redis-data:
  auditor-data:
  gateway-data:
