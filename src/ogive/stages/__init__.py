"""The steps of an analysis: plain functions from frozen values to frozen values, which word their own messages."""
