"""Measures speed, size and behaviour over time. Run one as `python -m benchmarks.NAME`."""
