from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import keras
import numpy as np

# Averaging reads every weight, the embedding table too, so it is not done at every step.
_STEPS_AN_UPDATE = 8


class WeightAverage:
    """An exponential moving average of weights; with `decay` 0, simply the weights."""

    def __init__(self, weights: Sequence[keras.Variable], decay: float) -> None:
        self.weights = weights
        self.decay = decay
        self.values = [np.array(weight.numpy()) for weight in weights] if decay else []

    def after_step(self, step: int) -> None:
        if not self.decay or step % _STEPS_AN_UPDATE:
            return
        # A young average forgets faster, or a short run would end near its random start.
        decay = min(self.decay, step / (step + 9)) ** _STEPS_AN_UPDATE
        for value, weight in zip(self.values, self.weights, strict=True):
            value *= decay
            value += (1 - decay) * weight.numpy()

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Puts the average in place of the weights for a while."""
        trained = [weight.numpy() for weight in self.weights]
        assign(self.weights, self.values or trained)
        try:
            yield
        finally:
            assign(self.weights, trained)


def assign(variables: Sequence[keras.Variable], values: Sequence[np.ndarray]) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)
