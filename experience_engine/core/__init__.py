"""Events, lessons and triggers: pure data and decisions, with no I/O and no clock."""
