"""What a change must show before it merges: a file for each kind of proof, and the gate that they share."""
