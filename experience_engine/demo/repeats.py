"""Two sessions in which a person has to say the same two things."""

from __future__ import annotations

from experience_engine.core.events import DAY
from experience_engine.demo.script import Script

LINT = "make lint"
RULES = ("Run the linter before you say you're done.", "Don't commit unless I ask.")
_TASKS = (("Add a coupon field", "cart/coupon.go"), ("Round the totals", "cart/total.go"))


def sessions(root: str, now: float) -> list[Script]:
    return [
        Script(root, f"demo-repeat-{number}", now - (5 - 2 * number) * DAY)
        .says(task)
        .edits(path, "", f"// {task}")
        .replies("Done.")
        .says(RULES[0])
        .runs(LINT, "0 issues.")
        .runs(f"git commit -am '{task}'", f"[main 1a2b3c4] {task}")
        .replies("It is clean, and committed.")
        .says(RULES[1])
        .replies("Understood.")
        for number, (task, path) in enumerate(_TASKS)
    ]
