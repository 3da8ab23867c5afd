"""The model folder, and the graph from raw text to scores that it holds."""
