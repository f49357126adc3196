"""Git, folders and errors: what every other package stands on."""
