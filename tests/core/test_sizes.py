"""What a hook does with a call grows no faster than the call.

Work is counted, not timed: the functions that are called, and the memory that is taken. The inside of a
regular expression cannot be counted, so `benchmarks.sizes` times the same texts.
"""

import sys
import tracemalloc

import pytest

from benchmarks.sizes import SHAPES, repeated, units
from experience_engine.core import syntax
from experience_engine.core.redact import MAX_CUES, redact


def work(function, text):
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    tracemalloc.start()
    sys.setprofile(count)
    try:
        function(text)
    finally:
        sys.setprofile(None)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return calls, peak


@pytest.mark.parametrize("shape", SHAPES)
def test_four_times_the_text_is_at_most_about_four_times_the_work(shape):
    for unit in units(seed=0, count=4):
        SHAPES[shape](repeated(unit, 100))  # what is loaded on first use
        (calls, peak), (more_calls, higher_peak) = (
            work(SHAPES[shape], repeated(unit, size)) for size in (1000, 4000)
        )
        # The constants allow for work that grows faster until a bound stops it.
        assert more_calls <= 6 * calls + 5 * syntax.MAX_READS, unit
        assert higher_peak <= 6 * peak + 200_000, unit


def test_a_line_that_the_parser_cannot_finish_still_gives_its_first_commands():
    assert syntax.split("gh pr diff --stat; " + "a=(" * 6000)[0].words == ["gh", "pr", "diff", "--stat"]


def test_a_letter_that_lies_across_two_reads_is_kept_whole():
    for padding in range(240, 260):
        words = ["echo", "a" * padding + "日本語", "$(date)", "end"]
        assert syntax.split(" ".join(words))[0].words == words


def test_what_is_too_dense_to_read_is_blanked_rather_than_kept():
    cleaned = redact("start " + "token " * MAX_CUES + "password=marmalade")
    assert cleaned.startswith("start token")
    assert "marmalade" not in cleaned
