"""A request to a model is redacted once more on its way out, a line at a time."""

from experience_engine.core.redact import redact_lines


def test_a_quote_that_never_closes_costs_no_other_line():
    text = 'mysql -u root -p"hunter22\n## Session 3\nIt said "no".'
    first, *rest = redact_lines(text).splitlines()
    assert "hunter22" not in first
    assert rest == ["## Session 3", 'It said "no".']
