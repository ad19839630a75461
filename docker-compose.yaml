# Jaeger, Tempo and Grafana for old spans: make up, hindspan export, make down.
name: hindspan

services:
  jaeger:
    image: jaegertracing/jaeger:2.20.0
    command: [--config, /etc/jaeger/jaeger.yaml]
    volumes:
      - ./deploy/jaeger/jaeger.yaml:/etc/jaeger/jaeger.yaml:ro
    ports:
      - 127.0.0.1:4317:4317 # OTLP/gRPC, to both backends
      - 127.0.0.1:4318:4318 # OTLP/HTTP, to both backends
      - 127.0.0.1:16686:16686
    depends_on:
      tempo:
        condition: service_healthy
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:13133/status"]
      interval: 3s
      retries: 40

  tempo:
    image: grafana/tempo:3.0.3
    command: [-target=all, -config.file=/etc/tempo/tempo.yaml]
    volumes:
      - ./deploy/tempo/tempo.yaml:/etc/tempo/tempo.yaml:ro
      - tempo:/var/tempo
    ports:
      - 127.0.0.1:3200:3200
    healthcheck:
      test: [CMD, /tempo, -health]
      interval: 3s
      retries: 40

  grafana:
    image: grafana/grafana:13.0.1
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Editor
      GF_USERS_VIEWERS_CAN_EDIT: "true" # opens Explore where only the role Viewer is honoured
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/hindspan.json
    volumes:
      - ./deploy/grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
    ports:
      - 127.0.0.1:3000:3000
    depends_on:
      tempo:
        condition: service_healthy
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 3s
      retries: 40

volumes:
  tempo:
