"""Samples, and the scripts that make or use them."""
