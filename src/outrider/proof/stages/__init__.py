"""What the gate asks of a change beside its proof. Each stage refuses it, or says what it found."""
