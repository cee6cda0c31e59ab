"""The LISREL command language."""
