"""The rules that find secrets. Each module has one kind of evidence.

| Module | A secret is known by |
|---|---|
| `formats` | Its issuer's format, or its place in a URL, a header or a key file |
| `names` | The name that it is given: `DB_PASSWORD=…` |
| `commands` | The program and option that take it: `mysql -p…` |
| `prose` | The sentence around it: "the password for staging is …" |
| `appearance` | Its own look. This one needs no cue, so it is not in `RULES` |
"""

from experience_engine.core.secret_rules import commands, formats, names, prose
from experience_engine.core.secret_rules.values import REDACTED, Rule

__all__ = ["REDACTED", "RULES"]

RULES: list[Rule] = [*formats.RULES, *names.RULES, *commands.RULES, *prose.RULES]
