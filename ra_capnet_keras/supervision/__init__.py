"""Making training data from text."""
