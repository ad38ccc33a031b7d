"""What the program finds around it: its folders, shipped files, optional packages and faults."""
