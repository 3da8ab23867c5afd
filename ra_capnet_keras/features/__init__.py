"""From text and character offsets to the model's inputs, as TensorFlow ops."""
