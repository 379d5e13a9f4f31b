"""The checks that hold rows against rules."""
