"""A front end's look: an inventory of it, where it has drifted, and proof of that in a browser."""
