#!/bin/bash
# Debian's PgBouncer. The tests start their own, on a free port and in a temporary folder.
set -euo pipefail

if [ -x /usr/sbin/pgbouncer ] || command -v pgbouncer >/dev/null; then
    exit 0
fi

give_up() {
    echo "PgBouncer was not installed, so its tests will be skipped. Put pgbouncer on the PATH." >&2
    exit 0
}

if [ "$(id -u)" -ne 0 ] || ! command -v apt-get >/dev/null; then
    give_up
fi
export DEBIAN_FRONTEND=noninteractive
apt-get update -qq || give_up
apt-get install -y -qq --no-install-recommends pgbouncer || give_up
