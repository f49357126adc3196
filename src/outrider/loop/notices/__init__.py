"""Telling the user, who is elsewhere, that a run has ended, has failed or needs a decision."""
