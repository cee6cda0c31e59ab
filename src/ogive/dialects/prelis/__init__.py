"""The PRELIS command language."""
