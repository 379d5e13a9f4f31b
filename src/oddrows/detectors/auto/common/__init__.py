"""What checks of several kinds build on."""
