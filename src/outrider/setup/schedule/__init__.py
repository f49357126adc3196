"""Starting a run on a schedule, through the files of the system's own scheduler."""
