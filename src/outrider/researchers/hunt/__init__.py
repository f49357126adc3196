"""Finding real bugs, each with a reproduction that Outrider ran."""
