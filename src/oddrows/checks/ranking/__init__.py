"""How rare a row is. This orders the rows that no check flags."""
