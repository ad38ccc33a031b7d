#!/bin/sh
# Installs the outside programs and models that some tests drive. Running it again changes nothing.
#
#   tests/install-tools.sh [NAME...]    runs tests/tools/NAME.sh; all of them by default
#
# Each script installs under $EXPERIENCE_TEST_TOOLS, which exists by then and is its working directory.
set -eu

tests=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${EXPERIENCE_TEST_TOOLS:=$tests/../.tools}"
cd "$EXPERIENCE_TEST_TOOLS"
export EXPERIENCE_TEST_TOOLS="$PWD"

if [ $# -eq 0 ]; then
    for script in "$tests"/tools/*.sh; do
        set -- "$@" "$(basename "$script" .sh)"
    done
fi

for name in "$@"; do
    if [ ! -f "$tests/tools/$name.sh" ]; then
        echo "There is no tool called '$name'. The scripts in $tests/tools name the choices." >&2
        exit 2
    fi
    echo "Installing $name in $EXPERIENCE_TEST_TOOLS"
    bash "$tests/tools/$name.sh"
done
