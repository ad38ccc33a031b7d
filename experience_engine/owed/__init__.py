"""Follows what each session has edited and run, and works out which steps it still owes."""
