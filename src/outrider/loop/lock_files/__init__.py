"""What a change to a lock file amounts to."""
