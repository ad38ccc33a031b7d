"""How the command line and the hooks reach the daemon, and start it."""
