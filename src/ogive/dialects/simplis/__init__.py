"""The SIMPLIS command language."""
