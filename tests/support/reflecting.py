"""Plays the language model: reads a request's numbers, and writes answers."""

import json
import re

from experience_engine.reflection.answers import RULES_IN_CHECK


def answer(**sections):
    return json.dumps({"check": RULES_IN_CHECK, **sections})


def number(prompt, text):
    """The number of the first message, call, lesson or skill whose entry holds the text."""
    entries = re.findall(r"(?m)^([MCLS]\d+) (.*(?:\n  .*)*)", prompt)
    return next(name for name, entry in entries if text in entry)


def said(prompt, *quotes):
    excerpts = prompt[prompt.index("# Excerpts") :]
    return [{"message": number(excerpts, quote), "words": quote} for quote in quotes]


def wish(prompt, advice, quote, *triggers):
    return {"claim": "wish", "advice": advice, "said": said(prompt, quote), "triggers": list(triggers)}
