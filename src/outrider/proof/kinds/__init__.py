"""A file for each kind of proof."""
