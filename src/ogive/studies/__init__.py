"""Many fits at once: YAML studies, simulation, Monte Carlo studies and the bootstrap."""
