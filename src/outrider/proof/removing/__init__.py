"""What a removal takes out, and whether anything still needs it."""
