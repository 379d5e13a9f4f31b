"""From the lines of a findings file to changes of cells."""
