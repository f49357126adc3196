"""Looking over and setting up an installation."""
