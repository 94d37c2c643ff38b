# The three warehouses for tests and benchmarks, on loopback only. `docker/engines up` uses this file where Docker runs.
name: assay-engines

services:
  postgres:
    image: postgres:18
    command: [-c, shared_buffers=2GB, -c, max_wal_size=8GB, -c, fsync=off]
    environment:
      POSTGRES_HOST_AUTH_METHOD: trust
    shm_size: 1gb
    ports: ["127.0.0.1:${PG_PORT:-15432}:5432"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, postgres]
      interval: 1s
      retries: 60

  clickhouse:
    image: clickhouse/clickhouse-server:26.7
    environment:
      CLICKHOUSE_SKIP_USER_SETUP: "1"
      CLICKHOUSE_DO_NOT_CHOWN: "1"
    ports: ["127.0.0.1:${CH_PORT:-19000}:9000", "127.0.0.1:${CH_HTTP_PORT:-18123}:8123"]
    volumes:
      - ./clickhouse-users.xml:/etc/clickhouse-server/users.d/assay.xml:ro
      - ${ENGINE_FILES:-/tmp/assay-engines/files}:/var/lib/clickhouse/user_files:ro

  trino:
    image: trinodb/trino:434
    ports: ["127.0.0.1:${TRINO_PORT:-18080}:8080"]
    volumes:
      - ./trino-hive.properties:/etc/trino/catalog/hive.properties:ro
      - ${ENGINE_FILES:-/tmp/assay-engines/files}:${ENGINE_FILES:-/tmp/assay-engines/files}:ro
