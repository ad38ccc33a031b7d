"""Sessions for tests.

story = Story().says("Add zod").fails("npm install zod", "npm error ...").runs("pnpm add zod")
engine.observe(story.batch)
"""

from itertools import count

from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import HOUR
from experience_engine.demo.script import Script

ROOT = "/home/dev/shop"
START = 1_767_225_600.0  # 1 January 2026
_numbers = count(1)


class Story(Script):
    """Each new story is a later session than the one before, unless `at` says otherwise."""

    def __init__(self, root=ROOT, at=None, id=None, host="claude", agent=""):
        number = next(_numbers)
        super().__init__(
            str(root), id or f"story-{number}", START + number * HOUR if at is None else at, host, agent
        )

    @property
    def last(self):
        return self.events[-1]

    @property
    def parsed(self):
        """Of the last call."""
        return ParsedCall(self.last, self.root)
