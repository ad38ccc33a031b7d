"""The end-of-turn hook against a bare interpreter, in a session of 5,000 calls with 200 step rules.

python -m benchmarks.end_of_turn
"""

from __future__ import annotations

import json
import shlex
import time
from collections import defaultdict
from statistics import median

from benchmarks.generated import ROOT, word
from benchmarks.sandbox import BARE, Sandbox, report, sandbox
from experience_engine.demo.script import Script
from experience_engine.ipc.launcher import hook_command

CALLS = 5000
RULES = 200
ROUNDS = 50


def _file(number: int) -> str:
    """Each rule is about one package, and the session edits five files in each."""
    return f"packages/{word(number % RULES)}/src/part{number // RULES % 5}.go"


def _check(number: int) -> str:
    return f"make lint-{word(number % RULES)}"


def _long_session() -> Script:
    script = Script(ROOT, "long", time.time() - 6 * CALLS - 100).says("Refactor every package")
    for number in range((CALLS - RULES) // 3):
        script.reads(_file(number)).edits(_file(number), "old", "new").runs(f"go build ./cmd/tool{number}")
    for number in range(RULES):
        script.runs(_check(number))
    return script


def _hook(box: Sandbox, session: str, event: str, **fields: object) -> tuple[float, bytes]:
    payload = {"hook_event_name": event, "session_id": session, "cwd": ROOT, **fields}
    return box.timed(shlex.split(hook_command(box.home, "claude"))[:6], json.dumps(payload).encode())


def _turn(box: Sandbox, session: str, *commands: str) -> tuple[float, bytes]:
    """Plays one more turn, and times the hook at its end."""
    _hook(box, session, "UserPromptSubmit", prompt="Go on")
    for command in commands:
        _hook(
            box, session, "PostToolUse", tool_name="Bash", tool_input={"command": command}, tool_response={}
        )
    return _hook(box, session, "Stop", stop_hook_active=False, last_assistant_message="Done.")


def main() -> None:
    with sandbox() as box:
        box.write([_long_session()])
        with box.serving():
            box.wait_until_read()
            for number in range(RULES):
                step = {
                    "kind": "step",
                    "after_edit": [f"packages/{word(number)}/*.go"],
                    "needs": _check(number),
                }
                rule = {"text": f"Lint {word(number)}.", "project": ROOT, "trigger": step}
                box.connection.send("POST", "/control/remember", rule)
            _measure(box)


def _measure(box: Sandbox) -> None:
    """The measurements take turns, so that the machine's moods touch them all alike."""
    seconds: dict[str, list[float]] = defaultdict(list)
    edit_all = "touch " + " ".join(map(_file, range(2 * RULES)))
    check_all = " && ".join(map(_check, range(RULES)))
    for number in range(ROUNDS):
        edit = f"touch {_file(number)}"
        turns = (
            ("one step taken", False, (edit, _check(number))),
            ("one step owed", True, (edit,)),
            ("all 200 steps taken", False, (edit_all, check_all)),
            ("all 200 steps owed", True, (edit_all,)),
        )
        for name, is_owed, commands in turns:
            seconds["bare"].append(box.timed(BARE)[0])
            took, printed = _turn(box, "long", *commands)
            assert (b"make lint-" in printed) == is_owed, (name, printed)
            seconds[name].append(took)
    bare = median(seconds.pop("bare"))
    for name, times in seconds.items():
        report(f"end of turn, {name} / bare", median(times), bare, 1.5)


if __name__ == "__main__":
    main()
