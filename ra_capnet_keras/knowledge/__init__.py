"""What is known already: a knowledge base, its names and types, and corrections to it."""
