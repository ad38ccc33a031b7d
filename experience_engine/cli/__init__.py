"""The `experience` command."""
