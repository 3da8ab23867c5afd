"""Many trainings for one answer: which preset, or which settings."""
