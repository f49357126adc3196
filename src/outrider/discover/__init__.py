"""Finding work worth doing: researchers propose, filters check, and the best are shown or filed."""
