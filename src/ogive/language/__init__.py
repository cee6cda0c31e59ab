"""From the text of a spec to the IR: parse, resolve names, and make every default explicit."""
