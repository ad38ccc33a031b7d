"""A program written against a release keeps working: the public surface may grow, and nothing else."""

from pathlib import Path

import click
import pytest

from tests.compat.surface import breaks, command_facts, json_facts, python_facts, schema_facts, surface


def test_all_that_release_1_offered_is_still_there():
    released = Path(__file__).with_name("release-1.txt").read_text().splitlines()
    found = breaks(released, surface())
    assert not found, "\n".join(found)


def function(parameters):
    return list(python_facts("f", eval(f"lambda {parameters}: None")))


def command(*parameters):
    return list(command_facts("c", click.Command("c", params=list(parameters))))


def option(name, *choices, **settings):
    return click.Option([name], type=click.Choice(choices) if choices else None, **settings)


def output(**value):
    return list(json_facts("output", value))


def body(*required, **types):
    schema = {"required": required, "properties": {name: {"type": kind} for name, kind in types.items()}}
    return list(schema_facts("body", schema, schema))


@pytest.mark.parametrize(
    ("released", "grown", "broken"),
    [
        (
            function("a, b=1"),
            [function("a, b=1, c=2"), function("a=0, b=1")],
            [function(changed) for changed in ("a", "a, b=2", "a, c=2, b=1", "x, b=1", "a, b=1, *, c")],
        ),
        (
            command(option("--as", "x", "y")),
            [command(option("--as", "x", "y", "z"), option("--new"))],
            [
                command(),
                command(option("--as", "x")),
                command(option("--as", is_flag=True)),
                command(option("--as", "x", "y"), option("--new", required=True)),
            ],
        ),
        (
            output(rows=[{"id": "a"}]),
            [output(rows=[{"id": "b", "new": 1}], more=None)],
            [output(rows=[{"id": 1}]), output(rows=[{"key": "a"}]), output(rows={"id": "a"})],
        ),
        (
            body("a", a="string"),
            [body("a", a="string", b="string"), body(a="string")],
            [body("a", a="integer"), body("a", "b", a="string", b="string")],
        ),
    ],
    ids=["function", "command", "output", "body"],
)
def test_additions_pass_and_removals_and_changes_fail(released, grown, broken):
    assert [breaks(released, facts) for facts in grown] == [[]] * len(grown)
    assert all(breaks(released, facts) for facts in broken)
