#!/bin/bash
# Copilot CLI and Qwen Code, with the Node.js 22 that they need, in $EXPERIENCE_TEST_TOOLS/more-agents.
# Needs npm, and micromamba if the Node.js on the PATH is older.
set -euo pipefail

packages=(
    @github/copilot@1.0.102
    @qwen-code/qwen-code@0.24.4
)
prefix="$EXPERIENCE_TEST_TOOLS/more-agents"

give_up() {
    echo "$1, so the tests that drive Copilot CLI and Qwen Code will be skipped. $2" >&2
    exit 0
}

if [ "$(cat "$prefix/installed" 2>/dev/null)" = "${packages[*]}" ]; then
    exit 0
fi
command -v npm >/dev/null || give_up "npm was not found" "Install Node.js 22 or newer."

rm -rf "$prefix"
mkdir -p "$prefix/home"
node=$(command -v node)
if [ "$(node -p 'parseInt(process.versions.node)')" -lt 22 ]; then
    command -v micromamba >/dev/null || give_up "Node.js is older than 22" "Install a newer one, or micromamba."
    HOME="$prefix/home" micromamba create --quiet --yes --root-prefix "$prefix/home/mamba" --prefix "$prefix/node" \
        --override-channels --channel conda-forge nodejs=22 ||
        give_up "Node.js 22 could not be installed" "Check that conda-forge can be reached."
    node="$prefix/node/bin/node"
fi

# Install scripts run the CLIs, which must not see the developer's own home or environment.
allowed=()
for name in $(compgen -e | grep -iE '^(LANG|npm_config_.*|NODE_EXTRA_CA_CERTS|SSL_.*|(https?|no)_proxy)$'); do
    allowed+=("$name=${!name}")
done
env -i "${allowed[@]}" PATH="$(dirname "$node"):$PATH" HOME="$prefix/home" \
    npm_config_userconfig="$(npm config get userconfig)" \
    npm install --prefix "$prefix" --no-audit --no-fund --loglevel error "${packages[@]}"
ln -sf "$node" "$prefix/node_modules/.bin/node"
rm -rf "$prefix/home"
echo "${packages[*]}" >"$prefix/installed"
