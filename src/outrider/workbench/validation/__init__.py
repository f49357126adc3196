"""`outrider validate`: each module's own check."""
