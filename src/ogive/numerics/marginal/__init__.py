"""The likelihood of whole response patterns, with the factors integrated out."""
