"""A session as the engine meets it while it runs: through hooks, and through a transcript that may lag."""

from dataclasses import replace

from experience_engine import steering
from experience_engine.core.events import Call, Outcome, Speaker
from experience_engine.core.moments import Ask, Moment
from experience_engine.core.triggers import StepTrigger
from experience_engine.engine import answer_of
from experience_engine.hosts.base import Batch
from tests.support.story import ROOT, Story


def step_rule(engine, advice="Keep the checks green.", **fields):
    return steering.remember(engine, advice, ROOT, StepTrigger(**fields), 0.0)


class Living(Story):
    """Events reach the engine at `sync`, `tries` and `stops`: by "hooks", by "transcript" or by "both"."""

    def __init__(self, engine, by="both", **fields):
        super().__init__(**fields)
        self.engine = engine
        self.by = by
        self._synced = 0

    def sync(self):
        events, self._synced = self.events[self._synced :], len(self.events)
        for event in events if self.by != "transcript" else ():
            if isinstance(event, Call):
                self._ask(Ask(Moment.AFTER_CALL, self.session, event), event.at + 1)
            elif event.speaker is Speaker.PERSON:
                self._ask(Ask(Moment.PROMPT, self.session, prompt=event.text), event.at)
        if self.by != "hooks":
            self.engine.observe(Batch(self.session, events))
        return self

    def tries(self, command):
        """The answer before a command, which does not join the story."""
        call = replace(Story(self.root).runs(command).last, outcome=Outcome.UNKNOWN)
        return self.sync()._ask(Ask(Moment.BEFORE_CALL, self.session, call), self.now + 2)

    def stops(self, **fields):
        """What the agent is told as it ends its turn."""
        self.sync().now += 2
        return self._ask(Ask(Moment.END_OF_TURN, self.session, **fields), self.now).context

    def _ask(self, ask, now):
        return answer_of(self.engine.advise(ask, self.project, now))
