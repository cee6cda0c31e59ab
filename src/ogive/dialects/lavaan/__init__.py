"""The model syntax of lavaan."""
