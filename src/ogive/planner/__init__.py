"""Choosing the stages that an analysis needs, and running them."""
