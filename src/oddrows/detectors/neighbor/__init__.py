"""The methods that measure distances to neighbours, one file each."""
