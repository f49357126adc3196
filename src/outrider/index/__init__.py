"""What is known about a work tree: its files, their facts and terms, the graph and the history."""
