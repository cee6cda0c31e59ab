"""Compiled loops. They take arrays, fill arrays or return flags, and know no names."""
