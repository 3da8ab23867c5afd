"""Metrics, thresholds and reports. Nothing here imports TensorFlow."""
