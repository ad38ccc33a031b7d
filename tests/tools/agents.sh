#!/bin/bash
# The four coding agents' real CLIs, in $EXPERIENCE_TEST_TOOLS/agents. Needs Node.js 20 or newer, with npm.
set -euo pipefail

packages=(
    @anthropic-ai/claude-code@2.1.358
    @openai/codex@0.177.3
    @google/gemini-cli@0.72.0
    opencode-ai@1.19.5
)
prefix="$EXPERIENCE_TEST_TOOLS/agents"

if [ "$(cat "$prefix/installed" 2>/dev/null)" = "${packages[*]}" ]; then
    exit 0
fi
if ! command -v npm >/dev/null; then
    echo "npm was not found, so the tests that drive real agents will be skipped. Install Node.js 20 or newer." >&2
    exit 0
fi

# Install scripts run the CLIs, which must not see the developer's own home or environment.
mkdir -p "$prefix/home"
allowed=()
for name in $(compgen -e | grep -iE '^(PATH|LANG|npm_config_.*|NODE_EXTRA_CA_CERTS|SSL_.*|(https?|no)_proxy)$'); do
    allowed+=("$name=${!name}")
done
env -i "${allowed[@]}" HOME="$prefix/home" npm_config_userconfig="$(npm config get userconfig)" \
    npm install --prefix "$prefix" --no-audit --no-fund --loglevel error "${packages[@]}"
# The tests' PATH holds only system folders, and Node may have come from a version manager.
ln -sf "$(command -v node)" "$prefix/node_modules/.bin/node"
echo "${packages[*]}" >"$prefix/installed"
