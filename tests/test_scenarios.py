"""The scorer of scenarios counts what the real hook says."""

import click
import pytest

from benchmarks import scenarios

TWO_SCENARIOS = """
[rightly-labelled]
kind = "command_fix"
mention = ["--colour"]
sessions = [[{ runs = "paint --colour", fails = "Error: unknown flag: --colour" }, { runs = "paint" }]]
exact = ["paint --colour"]
fixed = ["paint"]

[wrongly-labelled]
kind = "command_fix"
mention = ["a word that no warning holds"]
sessions = [[{ runs = "sand --grain", fails = "Error: unknown flag: --grain" }, { runs = "sand" }]]
exact = ["sand --grain", "ls"]
fixed = ["sand --grain"]
"""


def test_hits_misses_and_false_alarms_are_told_apart(tmp_path):
    file = tmp_path / "two.toml"
    file.write_bytes(b"\xef\xbb\xbf" + TWO_SCENARIOS.replace("\n", "\r\n").encode())
    results = scenarios.run(scenarios.load(file))
    assert scenarios.summarise(results) == "caught 1 of 3 (33.3%), false alarms 1 of 2 (50.0%)"


def test_the_two_sets_load_and_share_no_scenario():
    tuning, held_out = (scenarios.load(scenarios.SETS / f"{name}.toml") for name in ("tuning", "held-out"))
    assert len(tuning) == len(held_out) > 0
    assert tuning.keys().isdisjoint(held_out)


def test_a_misspelt_level_is_refused_by_name(tmp_path):
    file = tmp_path / "bad.toml"
    file.write_text(TWO_SCENARIOS.replace("fixed", "fxied"))
    with pytest.raises(click.ClickException, match=r"(?s)rightly-labelled.*fxied"):
        scenarios.load(file)
