#!/bin/bash
# ProseMirror and Quill, on which the web chats are built, in $EXPERIENCE_TEST_TOOLS/editors. Needs npm.
set -euo pipefail

packages=(
    prosemirror-commands@1.7.2
    prosemirror-history@1.5.3
    prosemirror-keymap@1.2.3
    prosemirror-model@1.25.13
    prosemirror-schema-basic@1.2.5
    prosemirror-state@1.4.4
    prosemirror-view@1.44.4
    quill@2.0.3
)
prefix="$EXPERIENCE_TEST_TOOLS/editors"

if [ "$(cat "$prefix/installed" 2>/dev/null)" = "${packages[*]}" ]; then
    exit 0
fi
if ! command -v npm >/dev/null; then
    echo "npm was not found, so the browser extension's tests will be skipped. Install Node.js." >&2
    exit 0
fi

mkdir -p "$prefix"
npm install --prefix "$prefix" --cache "$prefix/cache" --ignore-scripts --no-audit --no-fund --loglevel error \
    "${packages[@]}"
rm -rf "$prefix/cache"
echo "${packages[*]}" >"$prefix/installed"
