# Three NATS nodes, two Routers and as many workers as you like. See docs/cluster.md.
name: ralph-factory

x-password: &password ${RALPH_NATS_PASSWORD:?set it to a secret of letters and digits, such as from openssl rand -hex 16}

x-nats: &nats
  image: nats:2-alpine
  command: [nats-server, --config, /etc/nats/ralph.conf]
  user: "65534:65534"
  restart: unless-stopped
  depends_on:
    volumes: {condition: service_completed_successfully}
  healthcheck:
    test: [CMD, wget, -q, --spider, "http://127.0.0.1:8222/healthz?js-enabled-only=true"]
    interval: 5s

x-nats-environment: &nats-environment
  CLIENT_ADDRESS: '"0.0.0.0:4222"'
  MONITOR_ADDRESS: '"0.0.0.0:8222"'
  ROUTE_ADDRESS: '"0.0.0.0:6222"'
  STORE_DIR: '"/data"'
  PASSWORD: '"${RALPH_NATS_PASSWORD}"'
  ROUTES: >-
    ["nats://route:${RALPH_NATS_PASSWORD}@nats1:6222",
    "nats://route:${RALPH_NATS_PASSWORD}@nats2:6222",
    "nats://route:${RALPH_NATS_PASSWORD}@nats3:6222"]

x-factory: &factory
  image: ralph-factory
  pull_policy: never
  init: true
  restart: unless-stopped
  depends_on:
    nats1: {condition: service_healthy}
    nats2: {condition: service_healthy}
    nats3: {condition: service_healthy}

x-factory-environment: &factory-environment
  RALPH_NATS_URL: nats://nats1:4222,nats://nats2:4222,nats://nats3:4222
  RALPH_NATS_USER: ralph
  RALPH_NATS_PASSWORD: *password

x-router: &router
  <<: *factory
  command: [serve, --slots, "0", --listen, "0.0.0.0:8080"]
  environment:
    <<: *factory-environment
    RALPH_TOKEN: ${RALPH_TOKEN:?set it to a secret for the dashboard}
  healthcheck:
    test: [CMD, curl, -fsS, "http://127.0.0.1:8080/healthz"]
    interval: 10s

services:
  # A new volume belongs to root. This hands the nodes' volumes over, and ends.
  volumes:
    image: nats:2-alpine
    entrypoint: [chown, "65534:65534", /1, /2, /3]
    network_mode: none
    volumes: [nats1:/1, nats2:/2, nats3:/3]

  nats1:
    <<: *nats
    environment: {<<: *nats-environment, NODE_NAME: nats1}
    volumes: [nats1:/data, ./deploy/nats.conf:/etc/nats/ralph.conf:ro]
    ports: ["127.0.0.1:4222:4222"]
  nats2:
    <<: *nats
    environment: {<<: *nats-environment, NODE_NAME: nats2}
    volumes: [nats2:/data, ./deploy/nats.conf:/etc/nats/ralph.conf:ro]
    ports: ["127.0.0.1:4223:4222"]
  nats3:
    <<: *nats
    environment: {<<: *nats-environment, NODE_NAME: nats3}
    volumes: [nats3:/data, ./deploy/nats.conf:/etc/nats/ralph.conf:ro]
    ports: ["127.0.0.1:4224:4222"]

  router1:
    <<: *router
    ports: ["127.0.0.1:8080:8080"]
  router2:
    <<: *router
    ports: ["127.0.0.1:8081:8080"]

  worker:
    <<: *factory
    # Only this service builds the image: builds that run at once cannot export one tag.
    build:
      context: .
      args:
        AGENTS: ${RALPH_AGENTS:-}
    command: [worker, --slots, "4"]
    deploy: {replicas: 3}
    # A worker that is told to stop lets its attempts end first.
    stop_grace_period: 1h
    environment:
      <<: *factory-environment
      # Each is passed on only if it is set.
      ANTHROPIC_API_KEY:
      CLAUDE_CODE_OAUTH_TOKEN:
      CODEX_API_KEY:
      DEEPSEEK_API_KEY:
      GEMINI_API_KEY:
      GOOGLE_API_KEY:
      OPENAI_API_KEY:
      XAI_API_KEY:
    volumes: [/work]
    healthcheck:
      test: [CMD, factory, doctor]
      interval: 1m

volumes:
  nats1:
  nats2:
  nats3:
