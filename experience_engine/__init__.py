"""Stops coding agents from repeating their mistakes."""

__version__ = "0.1.0"
