"""The stages of exploratory factor analysis."""
