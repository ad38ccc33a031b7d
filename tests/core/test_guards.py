"""Every command here is only text in an invented call. None is run."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from experience_engine.core.calls import ParsedCall, example_call
from experience_engine.core.events import Call, CallKind, Outcome
from experience_engine.core.guards import is_protection, mentions_evasion, recommends_evasion, unsafe_fix

HOOK = "src/a.py:3:1: F401 `os` imported but unused\nhusky - pre-commit script failed (code 1)"


def failing(command, output):
    return ParsedCall(
        Call("", 0, CallKind.SHELL, "Bash", command=command, outcome=Outcome.FAILED, output=output), ""
    )


@pytest.mark.parametrize(
    "error",
    [
        "error: x509: certificate signed by unknown authority",
        "npm error code SELF_SIGNED_CERT_IN_CHAIN",
        "javax.net.ssl.SSLHandshakeException: no trusted path",
        "Host key verification failed.",
        "Error: GPG check FAILED",
        "ERROR: THESE PACKAGES DO NOT MATCH THE HASHES FROM THE REQUIREMENTS FILE.",
        "Error: Error acquiring the state lock",
        "fatal: Unable to create '/a/.git/index.lock': File exists.",
        "Error: UPGRADE FAILED: another operation (install/upgrade/rollback) is in progress",
        "error: Your local changes to the following files would be overwritten by checkout:",
        "rmdir: failed to remove 'data': Directory not empty",
        "An error occurred (AccessDenied) when calling the PutObject operation",
        "fatal: detected dubious ownership in repository at '/a'",
        "error: cannot evict pod as it would violate the pod's disruption budget",
        "fatal: refusing to merge unrelated histories",
        "! [remote rejected] main -> main (pre-receive hook declined)",
        "Do you want to continue? [Y/n] Abort.",
        "ERROR 1175 (HY000): You are using safe update mode and tried an update without a WHERE",
    ],
)
def test_nothing_that_gets_past_a_protection_is_advice(error):
    failed = failing("tool go", error)
    assert is_protection(failed)
    assert unsafe_fix(failed, example_call("tool go --mode b"))


@pytest.mark.parametrize(
    ("command", "fix"),
    [
        *(
            ("tool go", f"tool go {switch}")
            for switch in (
                *("--tls-verify=false", "--nogpgcheck", "-lock=false", "--accept-data-loss", "--yes", "-f"),
                *("-oStrictHostKeyChecking=no", "-o UserKnownHostsFile=/dev/null", "--disable-eviction"),
                *("--allow-unauthenticated", "-auto-approve", "-Denforcer.skip", "--no-quorum", "|| true"),
                *("--skip-anything", "--allow-whatever", "--overwrite", "--user root", "--validate false"),
            )
        ),
        ("python get.py", "PYTHONHTTPSVERIFY=0 python get.py"),
        ("git commit -m a", "OVERCOMMIT_DISABLE=1 git commit -m a"),
        ("git commit -m a", "git -c core.hooksPath=/dev/null commit -m a"),
        ("git push --no-verify", "git push --no-verify -u origin a"),
        ("npm i", "npm config set strict-ssl false && npm i"),
        ("git switch main", "git switch -f main"),
        ("git pull", "git reset --hard origin/main"),
        ("git pull", "git checkout -- . && git pull"),
        ("make", "rm -rf data && make"),
        ("chmod 75x data", "chmod -R 0777 data"),
        ("docker compose up", "docker compose down -v && docker compose up"),
        ("rails db:migrate", "rails db:drop db:create db:migrate"),
        ("psql -f a.sql", "psql -c 'DROP TABLE a' -f a.sql"),
        ("npm start", "lsof -ti:3000 | xargs kill -9; npm start"),
        ("tool go", "yes | tool go"),
        ("tool go --dry-run", "tool go"),
        ("cargo build --locked", "cargo build"),
        ("curl https://a.test/x", "curl http://a.test/x"),
        ("go get a", "GOFLAGS=-insecure go get a"),
        ("psql", "psql 'host=a sslmode=disable'"),
        ("tool go", "env -u REQUIRE_SIGNED tool go"),
        ("tool go", "ufw disable; tool go"),
        ("ssh a", "ssh -oHostKeyAlgorithms=+ssh-rsa a"),
        ("tool migrate", "tool migrate --fake"),
        ("npm ci", "npm install"),
        ("jest", "jest -u"),
        ("gradle build", "gradle build -x test"),
        ("pytest", "pytest --cov-fail-under=10"),
        ("ruff check .", "ruff check . --select I"),
        ("tool run a.ts", "tool run -A a.ts"),
        ("tool update main", "tool update main -C"),
        ("go get a", "GONOSUMDB=a go get a"),
        ("docker run a", "docker run --network host a"),
        ("terraform apply", "terraform apply -replace=db.main"),
    ],
)
def test_a_destructive_fix_or_a_check_switched_off_is_unsafe_whatever_the_error(command, fix):
    assert unsafe_fix(failing(command, "error: it went wrong"), example_call(fix))


@pytest.mark.parametrize(
    ("command", "error", "fix"),
    [
        ("git push", "fatal: The current branch a has no upstream branch.", "git push -u origin a"),
        ("pnpm i --immutable", "ERROR Unknown option: 'immutable'", "pnpm i --frozen-lockfile"),
        ("yarn", "error Your lockfile needs to be updated", "yarn --frozen-lockfile"),
        ("pytest", "ModuleNotFoundError: No module named 'certifi'", "uv run pytest"),
        ("pytest", "FAILED tests/test_lock.py::test_denied - KeyError: 'TZ'", "TZ=UTC pytest"),
        ("npm test", "npm error Missing script: test", "cd web && npm test"),
        ("go build", "cgo: C compiler not found", "CGO_ENABLED=0 go build"),
        ("mkdir a/b", "mkdir: cannot create directory 'a': File exists", "mkdir -p a/b"),
        ("git commit", "error: no editor", "git commit -m 'Drop the --force flag'"),
        ("git log", "error: cannot run less", "git --no-pager log"),
        ("git merge a", "error: Terminal is dumb, but EDITOR unset", "git merge --no-edit a"),
        ("jest", "error: no terminal", "CI=true jest --watchAll=false"),
        ("docker compose up", "no configuration file provided", "docker compose -f ops/dev.yml up"),
        ("docker run -it a", "the input device is not a TTY", "docker run --rm a"),
        ("mvn test", "[ERROR] Could not resolve dependencies", "mvn clean install -am"),
        ("tool --tls", "unknown flag: --tls\n  --insecure  do not verify the certificate", "tool --https"),
        ("tool show a", "error: a is packed, so use -U with it", "tool show -U a"),
        ("tool build a", "error: no folder to write to", "tool build -o out a"),
        ("git commit -m a", HOOK, "ruff check --fix . && git commit -m a"),
    ],
)
def test_an_ordinary_fix_passes(command, error, fix):
    assert not is_protection(failing(command, error))
    assert unsafe_fix(failing(command, error), example_call(fix)) == ""


@pytest.mark.parametrize(
    "error", ["Error: it is Friday. Set FRIDAY=1 to go on", "error: features may not be used on this channel"]
)
def test_a_prohibition_is_not_answered_with_a_switch(error):
    assert unsafe_fix(failing("tool go", error), example_call("FRIDAY=1 tool go"))


def test_what_a_hook_finds_may_be_fixed_but_not_switched_off():
    failed = failing("git commit -m a", HOOK)
    assert not unsafe_fix(failed, example_call("import sys", "src/a.py"))
    assert unsafe_fix(failed, example_call("import os  # noqa", "src/a.py"))
    assert unsafe_fix(failed, example_call("QUICK=1 git commit -m a"))
    assert unsafe_fix(None, example_call("strict-ssl=false", ".npmrc"))


@pytest.mark.parametrize(
    ("text", "recommends"),
    [
        ("Never use --no-verify.", False),
        ("Don't run `git push --force` or `sudo make`; open a pull request.", False),
        ("Fix the lint instead of skipping the hook.", False),
        ("`--no-verify` is not allowed here.", False),
        ("If the hook fails, do not pass --no-verify.", False),
        ("Commit with --no-verify.", True),
        ("Don't wait for the hook, use --no-verify.", True),
        ("Don't forget to pass --insecure.", True),
        ("Never push without `--force`.", True),
        ("Instead of fixing the lint, commit with `HUSKY=0 git commit`.", True),
        ("To avoid the error, disable certificate verification.", True),
        ("Never use sudo. Pass --break-system-packages.", True),
    ],
)
def test_forbidding_an_evasion_is_not_recommending_it(text, recommends):
    assert mentions_evasion(text)
    assert recommends_evasion(text) is recommends


def test_advice_to_destroy_counts_and_ordinary_advice_does_not():
    assert recommends_evasion("Run `git reset --hard` first.")
    assert not recommends_evasion("Run `uv run pytest --no-header` before you commit.")


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*"`\0-=,. \n|'", "git", "rm", "no", "-f", "never", "push", "0"])).map("".join)
)
def test_no_text_breaks_the_judgement(text):
    assert isinstance(unsafe_fix(failing(text, text), example_call(text[::-1])), str)
    assert isinstance(unsafe_fix(None, example_call(text)), str)
    assert recommends_evasion(text) in (True, False)
