"""Records, bags and splits. Nothing here imports TensorFlow."""
