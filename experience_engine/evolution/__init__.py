"""Promotes, abstracts, demotes and archives lessons, one reversible step at a time."""
