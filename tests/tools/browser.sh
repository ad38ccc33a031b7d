#!/bin/bash
# Debian's Chromium, which Playwright drives for the dashboard's tests. Google Chrome will do as well.
set -euo pipefail

if command -v chromium >/dev/null || command -v google-chrome >/dev/null; then
    exit 0
fi

give_up() {
    echo "Chromium was not installed, so the dashboard's tests will be skipped. Put chromium on the PATH." >&2
    exit 0
}

if [ "$(id -u)" -ne 0 ] || ! command -v apt-get >/dev/null; then
    give_up
fi
export DEBIAN_FRONTEND=noninteractive
apt-get update -qq || give_up
apt-get install -y -qq --no-install-recommends chromium fonts-liberation || give_up
