"""The one table of hosts. Each name is a folder of `hosts/` whose `host.py` defines `HOST`."""

HOST_NAMES = ("claude", "codex", "gemini", "opencode", "copilot", "qwen", "cursor")
"""Transcripts are recognised from the last name to the first, because newer formats imitate older ones."""
