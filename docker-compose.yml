# Lodge with PostgreSQL, Temporal and its UI; and, under profiles, the sandbox and the ISPP aggregator.
# docs/deploy.md shows how to generate the passwords and start it.
name: lodge

x-lodge: &lodge
  build: .
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-ready: &ready
  test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9650/readyz"]
  interval: 10s
  start_period: 2m

services:
  lodge:
    <<: *lodge
    # `serve` adds the console, which here needs OpenID Connect.
    command: ["${LODGE_COMMAND:-worker}", --monitor, "0.0.0.0:9650", --log-format, json]
    depends_on:
      postgres: {condition: service_healthy}
      temporal-namespace: {condition: service_completed_successfully}
    environment:
      # Neither connection leaves this project's own network.
      LODGE_DATABASE_URL: postgres://lodge@postgres:5432/lodge?sslmode=disable
      LODGE_DATABASE_PASSWORD: ${LODGE_DB_PASSWORD:?set it in .env}
      LODGE_TEMPORAL_ADDRESS: temporal:7233
      LODGE_TEMPORAL_TLS_ENABLED: "false"
      LODGE_CONSOLE_LISTEN: 0.0.0.0:8650
    volumes:
      # lodge.yaml, the token and the source's files.
      - {type: bind, source: "${SITE_DIR:-./site}", target: /site, read_only: true, bind: {create_host_path: false}}
    ports:
      - 127.0.0.1:${CONSOLE_PORT:-8650}:8650
      - 127.0.0.1:${MONITOR_PORT:-9650}:9650
    healthcheck: *ready
    # Time to finish the writes in flight: at least register.timeout and 30 seconds.
    stop_grace_period: 90s

  sandbox:
    <<: *lodge
    profiles: [sandbox]
    command: [sandbox, --listen, "127.0.0.1:8600", "--token=${SANDBOX_TOKEN:-}"]
    # Lodge sends by plain HTTP only to its own loopback address.
    network_mode: service:lodge
    depends_on:
      lodge: {condition: service_started, restart: true}
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "8600"]
      interval: 10s

  aggregator:
    <<: *lodge
    profiles: [ispp]
    command: [ispp, serve, --listen, "0.0.0.0:8700", --monitor, "0.0.0.0:9650", --log-format, json]
    depends_on:
      postgres: {condition: service_healthy}
    environment:
      LODGE_DATABASE_URL: postgres://ispp@postgres:5432/ispp?sslmode=disable
      LODGE_DATABASE_PASSWORD: ${ISPP_DB_PASSWORD:?set it in .env}
      # The https address of your proxy. It does not start without one.
      LODGE_AGGREGATOR_URL: ${ISPP_URL:-}
      LODGE_AGGREGATOR_BEHIND_PROXY: "true"
    ports:
      - 127.0.0.1:${ISPP_PORT:-8700}:8700
      - 127.0.0.1:${ISPP_MONITOR_PORT:-9700}:9650
    healthcheck: *ready

  postgres:
    image: postgres:17.6-alpine
    restart: unless-stopped
    # Errors and statements can quote personal data, so the log has neither.
    command: [postgres, -c, max_connections=200, -c, log_min_messages=log, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      LODGE_DB_PASSWORD: ${LODGE_DB_PASSWORD:?set it in .env}
      TEMPORAL_DB_PASSWORD: ${TEMPORAL_DB_PASSWORD:?set it in .env}
      ISPP_DB_PASSWORD: ${ISPP_DB_PASSWORD:?set it in .env}
    configs:
      - source: databases
        target: /docker-entrypoint-initdb.d/databases.sql
    volumes:
      - postgres:/var/lib/postgresql/data
    ports:
      - 127.0.0.1:${POSTGRES_PORT:-5432}:5432
    healthcheck:
      # Over TCP, which the image's set-up server does not listen on.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 2s
      retries: 60

  # Creates or upgrades Temporal's tables. Safe to repeat.
  temporal-schema:
    image: temporalio/admin-tools:1.32.4
    depends_on:
      postgres: {condition: service_healthy}
    environment:
      SQL_PLUGIN: postgres12_pgx
      SQL_HOST: postgres
      SQL_PORT: "5432"
      SQL_USER: temporal
      SQL_PASSWORD: ${TEMPORAL_DB_PASSWORD:?set it in .env}
    entrypoint: [/bin/sh, -ec]
    command:
      - |
        prepare() {
          temporal-sql-tool --database "$$1" setup-schema --version 0.0
          temporal-sql-tool --database "$$1" update-schema --schema-name "postgresql/v12/$$2"
        }
        prepare temporal temporal
        prepare temporal_visibility visibility

  temporal:
    image: temporalio/server:1.32.4
    restart: unless-stopped
    depends_on:
      temporal-schema: {condition: service_completed_successfully}
    environment:
      DB: postgres12_pgx
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${TEMPORAL_DB_PASSWORD:?set it in .env}
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/lodge.yaml
    configs:
      - source: temporal
        target: /etc/temporal/lodge.yaml
    ports:
      - 127.0.0.1:${TEMPORAL_PORT:-7233}:7233
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
      interval: 2s
      retries: 60

  # Creates the namespace and Lodge's search attributes. Safe to repeat.
  temporal-namespace:
    image: temporalio/admin-tools:1.32.4
    restart: on-failure:10
    depends_on:
      temporal: {condition: service_healthy}
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    entrypoint: [/bin/sh, -ec]
    command:
      - |
        temporal operator namespace describe --namespace default >/dev/null 2>&1 ||
          temporal operator namespace create --namespace default --retention 2160h
        # A new namespace takes a few seconds to reach the server's cache.
        for _ in $$(seq 30); do
          temporal operator search-attribute list --namespace default >/dev/null 2>&1 && break
          sleep 1
        done
        for name in LodgeInstitution LodgeReturn LodgePeriod LodgeStage; do
          temporal operator search-attribute create --namespace default --name "$$name" --type Keyword
        done

  temporal-ui:
    image: temporalio/ui:2.59.0
    restart: unless-stopped
    depends_on:
      temporal-namespace: {condition: service_completed_successfully}
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DISABLE_NEWS_FETCH: "true"
      TEMPORAL_NOTIFY_ON_NEW_VERSION: "false"
      TEMPORAL_CSRF_COOKIE_INSECURE: "true"
    ports:
      - 127.0.0.1:${TEMPORAL_UI_PORT:-8233}:8080
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/healthz"]
      interval: 2s
      retries: 60

configs:
  # Run once, on an empty volume. No role can open another's databases.
  databases:
    content: |
      \getenv lodge_password LODGE_DB_PASSWORD
      \getenv temporal_password TEMPORAL_DB_PASSWORD
      \getenv ispp_password ISPP_DB_PASSWORD
      create role lodge login password :'lodge_password';
      create role temporal login password :'temporal_password';
      create role ispp login password :'ispp_password';
      create database ispp owner ispp;
      create database lodge owner lodge;
      create database temporal owner temporal;
      create database temporal_visibility owner temporal;
      revoke all on database ispp, lodge, temporal, temporal_visibility from public;
  temporal:
    content: |
      # Left on, the server reports to Temporal's makers.
      frontend.enableServerVersionCheck: [{value: false}]
      frontend.enableCancelWorkerPollsOnShutdown: [{value: true}]
      matching.numTaskqueueReadPartitions: [{value: 1}]
      matching.numTaskqueueWritePartitions: [{value: 1}]

volumes:
  postgres:
