"""The intermediate representation: what a run means, with every default made explicit."""
