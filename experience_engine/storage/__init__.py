"""The SQL record of everything that the engine remembers."""
