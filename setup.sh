#!/bin/sh
# Installs Experience Engine into an environment of its own, and runs the wizard.
#
#   ./setup.sh [OPTION...]        takes the options of `experience setup`, such as --yes or --local
#   ./setup.sh --test [ARG...]    installs what the tests need under .tools, and runs them
set -eu
checkout=$(cd "$(dirname "$0")" && pwd)

fail() {
    echo "Error: $1" >&2
    exit 1
}

find_python() {
    for python in python3 python3.14 python3.13 python3.12 python3.11; do
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && return
    done
    fail "Experience Engine needs Python 3.11 or later, and none is on the PATH."
}

# Turns pip's output into one line that counts the packages. It fails if pip did.
show_progress() {
    count=0
    while read -r verb name _; do
        case $verb in
            Collecting)
                count=$((count + 1))
                if [ -t 1 ]; then
                    printf '\r\033[K  Fetching package %s: %s' "$count" "${name%%[!A-Za-z0-9._-]*}"
                elif [ $((count % 10)) = 1 ]; then
                    echo "  Fetching package $count: ${name%%[!A-Za-z0-9._-]*}"
                fi
                ;;
            Installing)
                [ "$name" = collected ] || continue
                [ ! -t 1 ] || printf '\r\033[K'
                echo "  Unpacking"
                ;;
            pip-failed) return 1 ;;
        esac
    done
}

# Prints, as pip spells them, the extras that an earlier install has: an upgrade keeps them.
extras_in() {
    found=
    for pair in anthropic:anthropic openai:openai postgres:psycopg chroma:chromadb vertex:google/genai; do
        for folder in "$1"/lib/python*/site-packages/"${pair#*:}"; do
            [ ! -d "$folder" ] || found="${found:+$found,}${pair%:*}"
        done
    done
    echo "${found:+[$found]}"
}

# install ENVIRONMENT PIP_ARGUMENT...
install() {
    venv=$1
    shift
    find_python
    echo "Installing into $venv. The first time, this takes a minute or so."
    # Debian ships venv without ensurepip, so the system's pip does the installing where there is one.
    if "$python" -m pip --help 2>/dev/null | grep -q -e '--python '; then
        "$venv/bin/python" -c '' 2>/dev/null || "$python" -m venv --clear --without-pip "$venv"
        set -- "$python" -m pip --python "$venv/bin/python" install "$@"
    else
        "$venv/bin/python" -m pip --version >/dev/null 2>&1 || "$python" -m venv --clear "$venv"
        set -- "$venv/bin/python" -m pip install "$@"
    fi
    { PYTHONUNBUFFERED=1 "$@" --prefer-binary --disable-pip-version-check --no-warn-script-location || echo pip-failed; } |
        show_progress || fail "pip could not install it. Fix what it reports, and try again."
}

put_on_path() {
    bin="$HOME/.local/bin"
    mkdir -p "$bin"
    if [ -e "$bin/experience" ] && [ ! -L "$bin/experience" ]; then
        echo "$bin/experience is another file, and was left alone. The command is $1."
        return
    fi
    ln -sf "$1" "$bin/experience"
    case ":$PATH:" in *":$bin:"*) return ;; esac
    # shellcheck disable=SC2016
    line='export PATH="$HOME/.local/bin:$PATH"  # Experience Engine'
    case "${SHELL:-}" in
        */zsh) profile="${ZDOTDIR:-$HOME}/.zshrc" ;;
        */bash) profile="$HOME/.bashrc" ;;
        */fish) profile="${XDG_CONFIG_HOME:-$HOME/.config}/fish/config.fish" ;;
        *) profile="$HOME/.profile" ;;
    esac
    if ! grep -qsF "$line" "$profile"; then
        { mkdir -p "$(dirname "$profile")" && printf '\n%s\n' "$line" >>"$profile"; } ||
            { echo "Add $bin to your PATH." && return; }
    fi
    echo "$profile puts \`experience\` on the PATH of each new terminal."
}

if [ "${1:-}" = --test ]; then
    shift
    cd "$checkout"
    install "$checkout/.tools/venv" --editable ".[test${CI:+,lint,chroma,vertex}]"
    for script in tests/tools/*.sh; do
        tool=$(basename "$script" .sh)
        PATH="$checkout/.tools/venv/bin:$PATH" sh tests/install-tools.sh "$tool" || {
            [ -z "${CI:-}" ] || fail "$tool could not be installed."
            echo "$tool could not be installed, so the tests that need it will be skipped."
        }
    done
    exec .tools/venv/bin/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile "$@"
fi

environment="${XDG_DATA_HOME:-$HOME/.local/share}/experience-engine-venv"
# Most modules of the dependencies are never imported, and their bytecode would add a quarter to the size.
install "$environment" --no-compile "$checkout$(extras_in "$environment")"
echo "  Compiling what the daemon uses"
"$environment/bin/python" -I -c 'import experience_engine.server.serving, experience_engine.cli.setup'
echo "Installed, in $(du -sm "$environment" | cut -f1) MB."
put_on_path "$environment/bin/experience"
exec "$environment/bin/experience" setup "$@"
