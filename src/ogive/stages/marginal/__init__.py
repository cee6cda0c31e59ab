"""The stages of marginal maximum likelihood, and those that use a model's response curves."""
