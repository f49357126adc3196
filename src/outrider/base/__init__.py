"""What every other package stands on: git, processes, confinement, config, state and errors."""
