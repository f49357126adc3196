"""What code checks of a hunter's claim, before a skeptic is asked."""
