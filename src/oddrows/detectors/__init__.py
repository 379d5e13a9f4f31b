"""The detectors, the contract that they keep, and what they find."""
