"""Living in the hosts' settings files: adding only ours, and leaving them as they were."""

import json
import stat
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from experience_engine.core.errors import ExperienceError
from experience_engine.hosts import HOSTS, files, json_text
from tests.hosts.support import COMMAND, apply_all

HOOK_FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
}
OPENCODE = ".config/opencode"
THEIR_HOOK = {"matcher": "*", "hooks": [{"type": "command", "command": "lint // all"}]}
THEIRS = {"model": "é", "hooks": {"SessionStart": [THEIR_HOOK], "Stop": []}, "mcpServers": {"db": {}}}
LAYOUTS = {
    "indented": json.dumps(THEIRS, indent=4, ensure_ascii=False) + "\n",
    "one line": json.dumps(THEIRS),
    "windows": "\ufeff" + json.dumps(THEIRS, indent="\t").replace("\n", "\r\n"),
    "empty object": "{}\n",
    "empty hooks": '{"hooks": {}}',
    "empty list": '{"hooks": {"SessionStart": []}}',
    "empty file": "",
    "blank file": "\n",
}
SERVER = (["/my env/experience", "mcp"], {"EXP_USER": 'a "b"'})


def write(env, name, content):
    path = Path(env["HOME"], name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def contents(env):
    paths = (path for path in Path(env["HOME"]).rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in paths if not path.is_relative_to(env["EXPERIENCE_HOME"])}


def install(name, env, command=COMMAND):
    apply_all(HOSTS[name].plan_install(env, command), env)
    apply_all(HOSTS[name].plan_mcp(env, *SERVER), env)


def uninstall(name, env):
    apply_all(HOSTS[name].plan_uninstall(env), env)


def round_trip(name, env):
    """Installs, checks that a second run and the way back change nothing, and gives the files in between."""
    host, before = HOSTS[name], contents(env)
    assert host.installed_command(env) is None
    install(name, env)
    during = contents(env)
    assert host.installed_command(env) == COMMAND
    assert host.plan_install(env, COMMAND) == host.plan_mcp(env, *SERVER) == []
    uninstall(name, env)
    assert contents(env) == before
    assert host.plan_uninstall(env) == []
    return {path: content.decode("utf-8-sig") for path, content in during.items()}


@pytest.mark.parametrize("name", HOSTS)
def test_files_that_we_made_are_removed_again(name, env):
    assert round_trip(name, env)
    assert contents(env) == {}


@pytest.mark.parametrize("name", HOOK_FILES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_uninstalling_gives_back_every_byte(name, layout, env):
    path = write(env, HOOK_FILES[name], LAYOUTS[layout])
    text = round_trip(name, env)[path]

    assert json.loads(text)["hooks"].keys() >= HOSTS[name].events.keys()
    assert text.count("\r\n") == (text.count("\n") if layout == "windows" else 0)


@pytest.mark.parametrize(("name", "timeout"), [("claude", 5), ("codex", 5), ("gemini", 5000)])
def test_our_hook_goes_after_other_peoples_and_keeps_its_place(name, timeout, env):
    path = write(env, HOOK_FILES[name], LAYOUTS["indented"])
    install(name, env, COMMAND.replace("/y/", "/old/"))
    settings = json.loads(path.read_text())
    settings["hooks"]["SessionStart"].append(THEIR_HOOK)
    path.write_text(json.dumps(settings))

    install(name, env)
    ours = {"hooks": [{"type": "command", "command": COMMAND, "timeout": timeout}]}
    assert json.loads(path.read_text())["hooks"]["SessionStart"] == [THEIR_HOOK, ours, THEIR_HOOK]

    uninstall(name, env)
    left = json.loads(path.read_text())
    assert left["hooks"].pop("Stop", []) == []  # once reformatted, their empty list looks like one of ours
    assert left == THEIRS | {"hooks": {"SessionStart": [THEIR_HOOK] * 2}}


def test_a_twin_of_our_hook_is_removed_and_a_hook_in_its_group_stays(env):
    ours = {"type": "command", "command": COMMAND}
    groups = [{"hooks": [ours]}, {"hooks": [ours, *THEIR_HOOK["hooks"]]}]
    path = write(env, HOOK_FILES["claude"], json.dumps({"hooks": {"PreToolUse": groups}}))
    install("claude", env)
    assert json.loads(path.read_text())["hooks"]["PreToolUse"] == [groups[0], {"hooks": THEIR_HOOK["hooks"]}]


@pytest.mark.parametrize(
    ("name", "file", "text"),
    [
        (
            "gemini",
            HOOK_FILES["gemini"],
            '// mine\n{\n  "url": "http://a/*b", /* } mine */\n  "b": 1 // mine\n}',
        ),
        ("gemini", HOOK_FILES["gemini"], '{\n  "hooks": {\n    // mine\n  }\n}\n'),
        ("opencode", f"{OPENCODE}/opencode.jsonc", '{\n  "mcp": {"db": {},}, // mine\n}\n'),
    ],
)
def test_comments_survive(name, file, text, env):
    path = write(env, file, text)
    during = round_trip(name, env)[path]
    settings = json_text.parse(during, comments=True, last_commas=name == "opencode")
    assert "experience" in settings["mcp" if name == "opencode" else "mcpServers"]
    assert during.count("mine") == text.count("mine")


@pytest.mark.parametrize("text", ["", 'model = "a" # mine', '\ufeff[mcp_servers.db]\r\ncommand = "db"\r\n'])
def test_codexs_toml_gains_only_our_server(text, env):
    path = write(env, ".codex/config.toml", text)
    during = round_trip("codex", env)[path]
    assert during.startswith(text.lstrip("\ufeff"))
    entry = tomllib.loads(during)["mcp_servers"]["experience"]
    assert ([entry["command"], *entry["args"]], entry["env"]) == SERVER


def test_what_was_added_to_codexs_toml_since_stays(env):
    path = write(env, ".codex/config.toml", 'model = "a"\n')
    install("codex", env)
    path.write_text(
        path.read_text().replace("args =", "# slow\ntimeout = 9\nargs =") + "\n[tui]\nbell = true\n"
    )
    uninstall("codex", env)
    assert tomllib.loads(path.read_text()) == {"model": "a", "tui": {"bell": True}}


@pytest.mark.parametrize(
    ("name", "file", "content", "cause"),
    [
        ("claude", HOOK_FILES["claude"], "{\n  // mine\n}", "line 2, column 3"),
        ("claude", HOOK_FILES["claude"], "{}".encode("utf-16"), "not saved as UTF-8"),
        ("claude", HOOK_FILES["claude"], "[]", "does not hold a JSON object"),
        ("claude", HOOK_FILES["claude"], "[" * 5000, "too deep"),
        ("codex", HOOK_FILES["codex"], '{"hooks": {"PreToolUse": {}}}', "`hooks.PreToolUse` is not a list"),
        ("gemini", HOOK_FILES["gemini"], '{"hooks": []}', "`hooks` is not an object"),
        ("gemini", HOOK_FILES["gemini"], '{"a": 1,}', "not valid JSON"),
        ("opencode", f"{OPENCODE}/plugins/experience.js", "export {}", "another plugin"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_file_that_we_cannot_use_is_left_alone_with_the_cause(name, file, content, cause, env):
    path = write(env, file, content)
    before = contents(env)
    with pytest.raises(ExperienceError, match=f"{path} was left alone.*{cause}"):
        install(name, env)
    assert contents(env) == before


@pytest.mark.parametrize("text", ["model = ", "mcp_servers = {db = {}}", "mcp_servers = 1"])
def test_toml_that_cannot_take_our_server_is_left_alone(text, env):
    write(env, ".codex/config.toml", text)
    with pytest.raises(ExperienceError, match="was left alone"):
        HOSTS["codex"].plan_mcp(env, *SERVER)


def test_a_link_stays_a_link_with_its_mode_and_the_backup_is_private(env, tmp_path):
    real = write(env, "dotfiles/claude.json", LAYOUTS["indented"])
    real.chmod(0o640)
    link = write(env, HOOK_FILES["claude"], "")
    link.unlink()
    link.symlink_to("../dotfiles/claude.json")

    (edit,) = HOSTS["claude"].plan_install(env, COMMAND)
    backup = files.apply(edit, tmp_path / "backups")

    assert link.is_symlink()
    assert COMMAND in real.read_text()
    assert backup.read_text() == LAYOUTS["indented"]
    assert [stat.S_IMODE(path.stat().st_mode) for path in (real, backup)] == [0o640, 0o600]
    assert list(real.parent.iterdir()) == [real]


def test_a_file_that_changed_since_the_plan_is_not_overwritten(env):
    path = write(env, HOOK_FILES["claude"], "{}")
    edits = HOSTS["claude"].plan_install(env, COMMAND)
    path.write_text('{"model": "new"}')
    with pytest.raises(ExperienceError, match="has just changed"):
        apply_all(edits, env)
    assert path.read_text() == '{"model": "new"}'


@pytest.mark.parametrize(
    ("name", "variable", "expected"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", {"settings.json", ".claude.json"}),
        ("codex", "CODEX_HOME", {"hooks.json", "config.toml"}),
        ("gemini", "GEMINI_CLI_HOME", {".gemini/settings.json"}),
        ("opencode", "OPENCODE_CONFIG_DIR", {"plugins/experience.js", "opencode.json"}),
    ],
)
def test_a_hosts_own_variable_moves_its_files(name, variable, expected, env):
    moved = Path(env["HOME"], "moved")
    env = env | {variable: str(moved), "PATH": ""}
    assert not HOSTS[name].is_installed(env)
    install(name, env)
    assert {str(path.relative_to(moved)) for path in contents(env)} == expected
    assert HOSTS[name].is_installed(env)


@pytest.mark.parametrize(
    ("name", "file", "text", "switch"),
    [
        ("claude", HOOK_FILES["claude"], '{"disableAllHooks": true}', "disableAllHooks"),
        ("codex", ".codex/config.toml", "[features]\nhooks = false\n", "features.hooks"),
        ("gemini", HOOK_FILES["gemini"], '{"hooksConfig": {"enabled": false}}', "hooksConfig.enabled"),
    ],
)
def test_a_switch_that_turns_hooks_off_is_named(name, file, text, switch, env):
    write(env, file, text)
    install(name, env)
    assert switch in HOSTS[name].steps_left(env)[0]


AWKWARD = st.text('ab/*"\\{}[],: \né', max_size=6)
VALUES = st.recursive(
    st.none() | st.integers() | st.floats(allow_nan=False) | AWKWARD,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(AWKWARD, inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(AWKWARD, VALUES, max_size=3), VALUES, st.sampled_from([None, 0, 2, "\t"]), st.data())
def test_removing_undoes_putting_in_any_document(document, value, indent, data):
    endings = st.sampled_from(["\n", "\r\n", " // a, }\n", ' /* " */\n'])
    text = "".join(line + data.draw(endings) for line in json.dumps(document, indent=indent).split("\n"))

    changed = json_text.put(text, ("ours", "list", 0), value)

    assert json_text.parse(changed, comments=True) == document | {"ours": {"list": [value]}}
    assert json_text.remove(changed, ("ours", "list", 0)) == text


def test_claudes_policy_is_read_from_its_drop_in_folder_and_the_last_file_decides(env, monkeypatch):
    monkeypatch.setattr("experience_engine.hosts.claude.host._POLICY_FOLDER", f"{env['HOME']}/policy")
    write(env, "policy/managed-settings.json", '{"disableAllHooks": true}')
    write(env, "policy/managed-settings.d/10-open.json", '{"disableAllHooks": false}')
    write(env, "policy/managed-settings.d/20-hooks.json", '{"allowManagedHooksOnly": true}')
    (step,) = HOSTS["claude"].steps_left(env)
    assert "`allowManagedHooksOnly`" in step
    assert "20-hooks.json" in step
