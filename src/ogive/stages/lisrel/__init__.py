"""What LISREL prints and saves, for laying a run beside an old one."""
