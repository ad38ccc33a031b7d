"""What is common knowledge about programs. Everything else is learned."""

from __future__ import annotations


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


SHELLS = _names("bash dash sh zsh")

WRAPPERS = _names("builtin command doas env exec gtimeout nice nohup stdbuf sudo time timeout xargs")
"""They run the rest of the line as it is."""

RUNNERS = _names("bunx npx pnpx uvx") | {
    *(f"{tool} run" for tool in _names("conda hatch pdm pipenv pipx pixi poetry rye uv")),
    *(f"{tool} exec" for tool in _names("asdf bundle mise npm pnpm yarn")),
    *("bun x", "mise x", "pnpm dlx", "py -m", "python -m", "python3 -m", "yarn dlx"),
}
"""They run the rest of the line in a project's own environment."""

ACTIVATORS = _names(". source") | {"conda activate", "nvm use", "pyenv shell", "rvm use", "sdk use"}
"""They set up an environment for the rest of the line, as a runner does for one command."""

NODE_TOOLS = _names("biome eslint jest mocha playwright prettier tsc vitest")
"""`yarn` and `pnpm` run these as `npx` does, with no `exec`."""

WRAPPER_OPTIONS = _names(
    "-C -I -L -P -g -k -n -p -s -u --directory --env-file --extra --filter --from --group --package "
    "--project --python --with"
)
"""The options of wrappers and runners that take a value."""

FILE_READERS = _names("bat cat cd du file find head less ls nl pushd stat tail tree wc")
"""Their operands are paths."""

PATTERN_READERS = _names("ag awk egrep grep jq rg sed yq")
"""Their operands are paths, after the first."""

READERS = (
    FILE_READERS
    | PATTERN_READERS
    | _names(
        ": [ basename cmp column comm cut date diff dirname echo export false fd hexdump id lsof od pgrep "
        "popd printenv printf ps pwd readlink realpath set sleep sort strings test tr true type uname uniq "
        "whereis which whoami xxd"
    )
)
"""They only look, so their output is somebody else's text and they are never a task's main step."""

LOOKING_VERBS = _names(
    "blame cat-file checks describe diff doc get grep help info inspect list log logs ls ls-files ls-remote "
    "ls-tree merge-base ps reflog rev-list rev-parse search shortlog show status version view"
)
"""Subcommands that only look, whatever the program."""

CHECK_WORDS = _names(
    "biome build check checks ci clippy compile ctest eslint flake8 fmt format gofmt jest lint mocha mypy "
    "phpunit playwright prettier pylint pyright pytest rspec rubocop ruff shellcheck spec test tests tox "
    "tsc typecheck unittest validate verify vet vitest"
)
"""A program or subcommand named with one of these judges the code."""

INTERPRETERS = SHELLS | _names("node perl php py python python3 ruby")

BUILDERS = _names("cargo dotnet go swift zig")
"""Their `run` builds the project's own program and runs it."""

SCRIPT_RUNNERS = _names("bun deno just make mise npm pnpm task turbo yarn")
"""What they run is defined by the project."""

TASK_RUNNERS = _names("gradle gradlew mix rake sbt")
"""Their first operand names a task, however it is spelled: `ecto.migrate`, `:app:assembleDebug`."""

GLOBAL_OPTIONS = _names("-C -R -c -n --context --filter --namespace --profile")
"""They may stand before a subcommand, with a value."""

CHANGERS = _names(". chmod chown cp kill killall ln mkdir mv pkill rm rmdir source tar touch unzip")

CHANGING_VERBS = _names(
    "add apply checkout cherry-pick clean clone commit create delete deploy down enable fetch generate init "
    "install link login merge migrate mv prune publish pull push rebase remove reset restart restore rm run "
    "set start stash stop switch sync tidy uninstall up update upgrade use"
)

LAST_VERBS = (
    CHECK_WORDS | LOOKING_VERBS | CHANGING_VERBS | _names("activate api branch exec plan tag template")
) - {*("build", "generate", "migrate", "set", "stash")}
"""What follows one of these is its operand, not a further subcommand."""

SYSTEM_TOOLS = READERS | CHANGERS | _names("base64 install mktemp readlink seq xargs")
"""Their flags differ between GNU and BSD, so what is learned about them is about the machine."""

WELL_KNOWN = (
    INTERPRETERS
    | BUILDERS
    | SCRIPT_RUNNERS
    | NODE_TOOLS
    | _names(
        "apt apt-get aws black brew bundle cat composer conda curl docker docker-compose find flake8 gcloud "
        "gem gh git gofmt gradle grep helm kubectl mvn mypy npx pip pip3 pipenv poetry psql pytest rake rm "
        "rspec ruff sed sudo terraform tox uv wget"
    )
)
"""In a sentence, these are programs even without backticks."""

SELECTORS = _names(
    "-bench -count -k -list -m -q -run -s -short -skip -t -timeout -v -vv -x --bail --filter --fix --grep "
    "--ignore --last-failed --lf --new --only --quiet --test --test-name-pattern --timeout --update "
    "--verbose --write -u --updateSnapshot --exclude --new-from-rev"
)
"""Flags that choose which checks run or how much they say. A check that passes with one was not fixed."""
