"""A finished analysis, as plain tables."""
