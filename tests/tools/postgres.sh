#!/bin/bash
# Debian's PostgreSQL server. The tests start their own, on a free port and in a temporary folder.
set -euo pipefail

if compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || command -v initdb >/dev/null; then
    exit 0
fi

give_up() {
    echo "PostgreSQL was not installed, so its tests will be skipped. Install it, with initdb on the PATH." >&2
    exit 0
}

if [ "$(id -u)" -ne 0 ] || ! command -v apt-get >/dev/null; then
    give_up
fi
export DEBIAN_FRONTEND=noninteractive
apt-get update -qq || give_up
apt-get install -y -qq --no-install-recommends postgresql || give_up
