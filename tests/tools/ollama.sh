#!/bin/bash
# Ollama's CPU build and a tiny chat model, in $EXPERIENCE_TEST_TOOLS/ollama.
# Needs micromamba, and the tests' Python first on PATH.
set -euo pipefail

package="ollama=0.24.0=cpu*"
weights=HuggingFaceTB/SmolLM2-135M-Instruct
prefix="$EXPERIENCE_TEST_TOOLS/ollama"
repository=$(cd "$(dirname "$0")/../.." && pwd)

give_up() {
    echo "$1, so the tests that drive a real Ollama will be skipped. $2" >&2
    exit 0
}

if [ "$(cat "$prefix/installed" 2>/dev/null)" = "$package $weights" ]; then
    exit 0
fi
command -v micromamba >/dev/null || give_up "micromamba was not found" "Install it and run this again."

rm -rf "$prefix"
mkdir -p "$prefix/home"
HOME="$prefix/home" micromamba create --quiet --yes --root-prefix "$prefix/home/mamba" --prefix "$prefix/env" \
    --override-channels --channel conda-forge "$package" ||
    give_up "Ollama could not be installed" "Check that conda-forge can be reached."
(cd "$repository" && HOME="$prefix/home" python -m tests.support.ollama "$weights" "$prefix/models") ||
    give_up "$weights could not be imported" "Check that Hugging Face can be reached."
rm -rf "$prefix/home"
echo "$package $weights" >"$prefix/installed"
