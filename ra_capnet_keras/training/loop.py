"""The training loop."""

import logging
import math
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from tqdm import tqdm

from ra_capnet_keras.config import TrainingConfig
from ra_capnet_keras.errors import InputError
from ra_capnet_keras.evaluation.ranking import Gold, Ranking
from ra_capnet_keras.export.chunked_scoring import score_in_chunks
from ra_capnet_keras.models import RelationModel
from ra_capnet_keras.tensor_types import Tensor
from ra_capnet_keras.training.batches import bags_an_epoch, plan_epoch
from ra_capnet_keras.training.checkpoint import Checkpoint
from ra_capnet_keras.training.encoded_bags import EncodedBags
from ra_capnet_keras.training.step import make_optimizer, make_train_step
from ra_capnet_keras.training.weight_average import WeightAverage, assign

LOGS = "logs"
CHECKPOINT = "checkpoint.npz"
_BAGS_A_CALL = 8192
_BY_MENTION = ("sentence_of", "spans", "types")

logger = logging.getLogger(__name__)


class DivergedError(InputError):
    """The settings made the loss infinite."""


class History(NamedTuple):
    aucs: list[float]
    """The validation AUC after each epoch."""
    ranking: Ranking
    """The validation ranking of the best epoch."""


def count_epochs(data: EncodedBags, config: TrainingConfig, *, warm: bool = False) -> int:
    steps_an_epoch = math.ceil(bags_an_epoch(data, config) / config.batch_bags)
    for_the_steps = min(math.ceil(2000 / steps_an_epoch), 100)
    from_cold = max(config.min_epochs, for_the_steps)
    return config.epochs or (math.ceil(from_cold / 2) if warm else from_cold)


def learning_rate(config: TrainingConfig, progress: float) -> float:
    """The rate when a share `progress` of the run is done."""
    if progress < config.warmup_share:
        return config.learning_rate * progress / config.warmup_share
    return config.learning_rate * (
        (1 - progress) / (1 - config.warmup_share) if config.decay else 1
    )


def fit(
    model: RelationModel,
    train: EncodedBags,
    validation: EncodedBags,
    *,
    relations: Sequence[str],
    config: TrainingConfig,
    work_dir: Path,
    warm: bool = False,
) -> History:
    """Trains `model`, and leaves it with the weights of its best epoch by validation AUC.

    `work_dir` gets TensorBoard logs and, after each epoch, a checkpoint to resume from.
    """
    optimizer = make_optimizer(model, config)
    variables = [*model.variables, *optimizer.variables]
    average = WeightAverage(model.trainable_weights, config.average_decay)
    train_step = make_train_step(model, optimizer, train.features, config)
    score_validation = make_bag_scorer(model, validation)
    gold = Gold(validation.pairs, validation.labels, relations)
    labels = Gold(train.pairs, train.labels, relations).matrix
    epochs = count_epochs(train, config, warm=warm)
    max_steps = config.max_steps or sys.maxsize
    patience = config.patience or max(3, epochs // 3)

    state = Checkpoint(steps=0, aucs=[], variables=[], average=[], best_weights=[])
    if (work_dir / CHECKPOINT).exists():
        state = Checkpoint.load(work_dir / CHECKPOINT)
        assign(variables, state.variables)
        average.values = state.average
        logger.info("Resuming after epoch %d", len(state.aucs))

    board = tf.summary.create_file_writer(str(work_dir / LOGS))
    for epoch in range(len(state.aucs), epochs):
        # Equalling the best counts: a small validation set is ranked perfectly long before the
        # margins are wide.
        if state.aucs and max(state.aucs[-patience:]) < max(state.aucs):
            logger.info("Stopping early: validation AUC is below its best for %d epochs", patience)
            break
        if state.steps >= max_steps:
            break
        started = time.monotonic()
        batches = plan_epoch(train, config, epoch)[: max_steps - state.steps]
        is_cut = state.steps + len(batches) == max_steps
        name = f"Epoch {epoch + 1}/{epochs}"
        total_loss = 0.0
        for index, batch in enumerate(tqdm(batches, name, leave=False, disable=None)):
            by_epochs = (epoch + (index + 0.5) / len(batches)) / epochs
            by_steps = (state.steps + 0.5) / max_steps
            rate = learning_rate(config, by_steps if is_cut else max(by_epochs, by_steps))
            loss = train_step(batch.mentions, batch.bag_sizes, labels[batch.bags], rate)
            total_loss += float(loss)
            state.steps += 1
            average.after_step(state.steps)
        if not math.isfinite(total_loss):
            raise DivergedError(
                f"the loss diverged in epoch {epoch + 1}; lower training.learning_rate"
            )

        with average.applied():
            ranking = gold.rank(score_validation())
            if ranking.auc >= max(state.aucs, default=0):
                state.best_weights = model.get_weights()
        state.aucs.append(ranking.auc)
        state.variables, state.average = [value.numpy() for value in variables], average.values
        state.save(work_dir / CHECKPOINT)

        mean_loss, seconds = total_loss / len(batches), time.monotonic() - started
        logger.info(
            "%s: loss %.4f, validation AUC %.4f, %.1f s", name, mean_loss, ranking.auc, seconds
        )
        with board.as_default(step=epoch + 1):
            tf.summary.scalar("train/loss", mean_loss)
            tf.summary.scalar("train/learning_rate", rate)
            if hasattr(model, "margin_loss"):
                tf.summary.scalar("train/margin_threshold", model.margin_loss.threshold.numpy())
            tf.summary.scalar("validation/auc", ranking.auc)
            tf.summary.scalar("validation/max_f1", ranking.max_f1)
    board.close()

    model.set_weights(state.best_weights)
    return History(state.aucs, gold.rank(score_validation()))


def make_bag_scorer(
    model: RelationModel, data: EncodedBags, bags: int | None = None
) -> Callable[[], np.ndarray]:
    """A function that scores the first `bags`, or all, with the weights of the moment."""
    sizes, features = data.sizes[:bags], tf.nest.map_structure(tf.convert_to_tensor, data.features)

    @tf.function(
        autograph=False, input_signature=[tf.TensorSpec(s, tf.int32) for s in ([], [None])]
    )
    def score(start: Tensor, sizes: Tensor) -> Tensor:
        end = start + tf.reduce_sum(sizes)
        own = {name: getattr(features, name)[start:end] for name in _BY_MENTION}
        return model.pooling(score_in_chunks(model, features._replace(**own))["scores"], sizes)

    pieces = [
        (int(data.starts[first]), sizes[first : first + _BAGS_A_CALL].astype(np.int32))
        for first in range(0, len(sizes), _BAGS_A_CALL)
    ]
    return lambda: np.concatenate([score(*piece) for piece in pieces])
