"""Stops coding agents from repeating their mistakes."""
