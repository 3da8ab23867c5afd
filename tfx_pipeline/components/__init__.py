"""One module for each step that is not wholly stock TFX."""
