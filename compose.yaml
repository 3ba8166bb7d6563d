# Kafka, an S3 server and the sidecar, to try them together. Nothing is kept when it stops.
#   mvn clean package -DskipTests && docker compose up --build
# Kafka is then at 127.0.0.1:9092, and the status page at http://127.0.0.1:9481/.
name: outrider

x-credentials: &credentials
  AWS_ACCESS_KEY_ID: outrider-test
  AWS_SECRET_ACCESS_KEY: outrider-test
  AWS_EC2_METADATA_DISABLED: "true"

services:
  s3:
    image: localstack/localstack:4.12.0
    environment:
      SERVICES: s3
      DISABLE_EVENTS: "1"
    healthcheck:
      # Healthy once the bucket exists. Making it again does no harm.
      test: [CMD, awslocal, s3, mb, "s3://tiered"]
      interval: 5s
      retries: 24

  plugin:
    build: .
    # A new volume belongs to root.
    user: "0"
    entrypoint: [sh, -c, "cp -R /opt/outrider/plugin/. /plugin && install -d -o 10001 -g 10001 -m 750 /socket"]
    volumes:
      - plugin:/plugin
      - socket:/socket

  kafka:
    image: apache/kafka:4.4.0
    depends_on:
      s3:
        condition: service_healthy
      plugin:
        condition: service_completed_successfully
    ports:
      - 127.0.0.1:9092:9092
    volumes:
      - plugin:/opt/outrider/plugin:ro
      - socket:/run/outrider
    # The sidecar's group, which alone may use its socket.
    group_add: ["10001"]
    environment:
      <<: *credentials
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://127.0.0.1:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_LOG_RETENTION_CHECK_INTERVAL_MS: "5000"
      KAFKA_REMOTE_LOG_STORAGE_SYSTEM_ENABLE: "true"
      KAFKA_REMOTE_LOG_MANAGER_TASK_INTERVAL_MS: "2000"
      KAFKA_REMOTE_LOG_METADATA_MANAGER_LISTENER_NAME: PLAINTEXT
      KAFKA_RLMM_CONFIG_REMOTE_LOG_METADATA_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_RLMM_CONFIG_REMOTE_LOG_METADATA_TOPIC_MIN_ISR: "1"
      KAFKA_REMOTE_LOG_STORAGE_MANAGER_CLASS_NAME: dev.outrider.kafka.OutriderRemoteStorageManager
      KAFKA_REMOTE_LOG_STORAGE_MANAGER_CLASS_PATH: /opt/outrider/plugin/*
      KAFKA_RSM_CONFIG_SIDECAR_URL: unix:///run/outrider/data.sock
      KAFKA_RSM_CONFIG_STORAGE_S3_BUCKET_NAME: tiered
      KAFKA_RSM_CONFIG_STORAGE_S3_REGION: us-east-1
      KAFKA_RSM_CONFIG_STORAGE_S3_ENDPOINT_URL: http://s3:4566
      KAFKA_RSM_CONFIG_STORAGE_S3_PATH_STYLE_ACCESS_ENABLED: "true"

  sidecar:
    build: .
    depends_on:
      s3:
        condition: service_healthy
      plugin:
        condition: service_completed_successfully
    ports:
      - 127.0.0.1:9481:9481
    volumes:
      - socket:/run/outrider
    read_only: true
    mem_limit: 768m
    cap_drop: [ALL]
    environment:
      <<: *credentials
      OUTRIDER_S3_BUCKET: tiered
      OUTRIDER_S3_REGION: us-east-1
      OUTRIDER_S3_ENDPOINT: http://s3:4566
      OUTRIDER_S3_PATH_STYLE: "true"
      OUTRIDER_HTTP_SOCKET: /run/outrider/data.sock
      OUTRIDER_ADMIN_HOST: 0.0.0.0

volumes:
  plugin:
  socket:
