# A team's servers: PostgreSQL for the store and, if wanted, Qdrant for the vector index.
# This file is untested: it has never been run with Docker. docs/teams.md has the settings for each member.
#
#   POSTGRES_PASSWORD=... docker compose -f config/compose.yaml up -d
#
# For Qdrant too, set QDRANT_KEY and add `--profile qdrant`.
# Both listen on 127.0.0.1 and have no TLS. Reach them through SSH, or set LISTEN to an address in your VPN.
name: experience-engine

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_DB: experience
      POSTGRES_USER: experience
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    ports:
      - "${LISTEN:-127.0.0.1}:5432:5432"
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --username=experience]
      interval: 10s

  qdrant:
    image: qdrant/qdrant
    profiles: [qdrant]
    restart: unless-stopped
    environment:
      # Compose reads the variables of unused profiles too, so this one falls back and cannot be required.
      QDRANT__SERVICE__API_KEY: ${QDRANT_KEY:-${POSTGRES_PASSWORD}}
      QDRANT__TELEMETRY_DISABLED: "true"
    ports:
      - "${LISTEN:-127.0.0.1}:6333:6333"
    # No volume: each daemon fills its collections again from PostgreSQL.

volumes:
  postgres:
