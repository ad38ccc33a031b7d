"""Puts Experience Engine on a machine and takes it off again."""
