"""Low-priority processes that read a backlog of transcripts ahead of the daemon, which then only learns.

`preparing.py` is the work, `worker.py` the program that does it, and `pool.py` runs that program.
The daemon takes the results through `read_ahead.py`.
"""
