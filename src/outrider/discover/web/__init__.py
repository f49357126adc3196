"""Pages on the web: which may be fetched, fetching them, and what of their text may be used."""
