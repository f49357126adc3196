"""What documents say of the repository, and whether its files bear that out."""
