"""Judge a load as a whole: its counts, how they compare with the model, and the verdict."""
