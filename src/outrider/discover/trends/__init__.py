"""Trends: what keeps coming up in the user's feeds, usage, tools and notes, whatever the repository."""
