# The service, a worker, Redis and PostgreSQL. It needs a `.env` file beside it: see docs/install.md.
x-peerlens: &peerlens
  image: peerlens
  init: true  # reaps the chains of a fit that was killed
  restart: unless-stopped
  stop_grace_period: 40s
  environment:
    PEERLENS_DATABASE_URL: postgresql://peerlens:${POSTGRES_PASSWORD:?Set it in .env}@postgres/peerlens
    PEERLENS_REDIS_URL: redis://redis:6379/0
    PEERLENS_SECRET_KEY: ${PEERLENS_SECRET_KEY:?Set it in .env}
    PEERLENS_PUBLIC_URL: ${PEERLENS_PUBLIC_URL:-http://localhost:8000}
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

services:
  web:
    <<: *peerlens
    build: .  # here alone: two builds of one tag at once collide
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
  worker:
    <<: *peerlens
    pull_policy: never  # the image is the one that `web` builds
    command: [worker]
  redis:
    image: redis:7-alpine
    restart: unless-stopped
    command: [redis-server, --save, ""]  # jobs live in the database; Redis only wakes workers
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
  postgres:
    image: postgres:15-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: peerlens
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, peerlens]
      interval: 2s

volumes:
  database:
