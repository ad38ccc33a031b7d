"""`python -m experience_engine` is the `experience` command."""

from experience_engine.cli import main

main()
