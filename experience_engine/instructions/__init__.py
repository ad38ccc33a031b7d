"""Proposes triggers for the rules in `CLAUDE.md` and its kin, and follows those files as they change."""
