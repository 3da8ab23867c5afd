"""Whether data may be trained on, and whether a model may be served."""
