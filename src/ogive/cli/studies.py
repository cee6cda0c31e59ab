"""`ogive simulate`, and the other commands when they are given a study."""
