# Two instances and PostgreSQL, for the nginx of nginx.conf on the same host. Settings go in .env beside this file.
name: threadfold

x-threadfold: &threadfold
  build: ..
  restart: unless-stopped
  env_file: .env
  environment:
    THREADFOLD_BACKEND: ${THREADFOLD_BACKEND:?Set it in deploy/.env}
    THREADFOLD_PUBLIC_URL: ${THREADFOLD_PUBLIC_URL:?Set it in deploy/.env}
    THREADFOLD_DATABASE_URL: postgresql://threadfold@database/threadfold
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in deploy/.env}
    # Connections to a published port come from the network's gateway.
    THREADFOLD_TRUSTED_PROXIES: 172.29.87.1
  extra_hosts: ["host.docker.internal:host-gateway"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    database: { condition: service_healthy }

services:
  first:
    <<: *threadfold
    ports: ["127.0.0.1:3001:3000"]
  second:
    <<: *threadfold
    ports: ["127.0.0.1:3002:3000"]
  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: threadfold
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in deploy/.env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "threadfold"]
      interval: 2s
      retries: 30

networks:
  default:
    ipam:
      config: [{ subnet: 172.29.87.0/24, gateway: 172.29.87.1 }]

volumes:
  database:
