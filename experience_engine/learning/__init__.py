"""Turns what happened in a session into lessons, and into evidence about them."""
