"""Long work rests while hooks are coming, and only then."""

import pytest

from experience_engine.server import pacing


class Clock:
    def __init__(self):
        self.now = 100.0
        self.slept = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        self.slept += seconds


def test_work_goes_on_at_a_quarter_of_its_speed_among_hooks_and_at_full_speed_after(monkeypatch):
    monkeypatch.setattr(pacing, "time", clock := Clock())
    pacer = pacing.Pacer()

    def rest_during_a_second_of_work(with_hooks):
        clock.slept = 0.0
        for _ in range(2500):
            if with_hooks:
                pacer.note_hook()
            clock.now += 0.0004
            pacer.pause()
        return clock.slept

    assert rest_during_a_second_of_work(with_hooks=False) == 0
    assert rest_during_a_second_of_work(with_hooks=True) == pytest.approx(3, abs=0.01)
    clock.now += 1
    assert rest_during_a_second_of_work(with_hooks=False) == 0
