"""The store of findings: what cycles have found, kept in `state.db` until it is fixed, dismissed or stale."""
