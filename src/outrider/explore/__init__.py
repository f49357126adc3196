"""Several agents read a repository at once, and code checks what they cite."""
