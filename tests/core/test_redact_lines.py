"""A request to a model is redacted once more on its way out, a line at a time."""

from experience_engine.core.redact import redact, redact_lines


def test_a_quote_that_closes_on_another_line_costs_no_other_line():
    text = 'mysql -u root -phunter22\nmysql -u root -p"\n## Session 3\nIt said no".'
    assert "Session 3" not in redact(text)
    first, _, *rest = redact_lines(text).splitlines()
    assert "hunter22" not in first
    assert rest == ["## Session 3", 'It said no".']
