"""Training, shared by `ra-capnet train` and the pipeline's Trainer."""
