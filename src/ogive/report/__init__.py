"""Showing a result. Every format renders the same sections."""
