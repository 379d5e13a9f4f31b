"""Which repairs are sure, and the way from the lines of findings to changes of cells."""
