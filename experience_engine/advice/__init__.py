"""Decides what an agent is told, and keeps the ledger of what followed."""
