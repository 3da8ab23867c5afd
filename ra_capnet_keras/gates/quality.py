"""Whether a model is good enough to serve."""

import math
from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

from ra_capnet_keras.config import GateConfig
from ra_capnet_keras.data.records import Pair
from ra_capnet_keras.evaluation.metrics import evaluate_scores
from ra_capnet_keras.evaluation.ranking import Gold
from ra_capnet_keras.evaluation.thresholds import is_distant
from ra_capnet_keras.gates.agreement import VALIDATION_LABELS, check_agreement
from ra_capnet_keras.gates.check import Check
from ra_capnet_keras.gates.resampling import Difference, Scored, compare

CANDIDATE, BASELINE, BEST = "candidate", "baseline", "best"

_WORSE = "The model is worse. Look at the newest data, and at what changed in the config."


class Judgement(msgspec.Struct, frozen=True):
    checks: list[Check]
    figures: dict[str, dict[str, int | float]]
    """By role, on the pairs that no model trained on."""
    leader: str
    """The role of the model with the best AUC, which later candidates must not fall far below."""


def judge(
    pairs: Sequence[Pair],
    labels: Sequence[Sequence[str]],
    models: Mapping[str, Scored],
    seen: Mapping[str, np.ndarray],
    config: GateConfig,
) -> Judgement:
    """Judges the `CANDIDATE`, against the `BASELINE` and the `BEST` where `models` has them.

    `seen` marks, for each model, the pairs that hold a mention which it trained on.
    """

    def unseen_by(*roles: str) -> tuple[list[Pair], list[Sequence[str]], dict[str, Scored]]:
        rows = np.flatnonzero(~np.any([seen[role] for role in roles], axis=0)).tolist()
        scored = {role: Scored(models[role].card, models[role].scores[rows]) for role in roles}
        return [pairs[row] for row in rows], [labels[row] for row in rows], scored

    fair_pairs, fair_labels, fair = unseen_by(*models)
    left_out = len(pairs) - len(fair_pairs)
    figures = {
        role: figures_of(fair_pairs, fair_labels, model) | {"left_out": left_out}
        for role, model in fair.items()
    }
    own = figures[CANDIDATE]
    if left_out > seen[CANDIDATE].sum():
        own_pairs, own_labels, alone = unseen_by(CANDIDATE)
        own = figures_of(own_pairs, own_labels, alone[CANDIDATE])

    checks = [_check_unseen(int(figures[CANDIDATE]["facts"]), left_out), check_floor(own, config)]
    gains = {CANDIDATE: 0.0}
    f_name = "F2" if is_distant(fair[CANDIDATE].card.validation_sources) else "F1"
    for role in (BASELINE, BEST):
        if role not in fair or not figures[role]["facts"]:
            continue
        comparison = compare(fair_pairs, fair_labels, fair[CANDIDATE], fair[role], config)
        gains[role] = comparison.auc.baseline - comparison.auc.candidate
        if role == BASELINE:
            agreement = comparison.auc.baseline, comparison.auc.facts, fair[role].card
            checks.append(check_agreement(VALIDATION_LABELS, *agreement, config))
        name, other = {
            BASELINE: ("no_regression", "the served version"),
            BEST: ("no_drift", "the best version"),
        }[role]
        checks += [
            _check_difference(name, "AUC", other, comparison.auc, config.max_auc_drop),
            _check_difference(f"{name}_f1", f_name, other, comparison.f1, config.max_f1_drop),
            _check_relations(f"{name}_by_relation", other, comparison.relations, config),
        ]
    return Judgement(checks, figures, max(gains, key=gains.__getitem__))


def figures_of(
    pairs: Sequence[Pair], labels: Sequence[Sequence[str]], model: Scored
) -> dict[str, float]:
    """Those of `evaluate`, and those of ranking relations by how common they were in training."""
    gold = Gold(pairs, labels, model.card.relations)
    figures = evaluate_scores(gold, model.scores, model.card.threshold_array()).to_dict()
    counts = np.array([model.card.training_facts[name] for name in gold.relations], np.float32)
    guessing = gold.rank(np.broadcast_to(counts, gold.matrix.shape))
    figures |= {"guessing_auc": guessing.auc, "guessing_f1": guessing.max_f1}
    return {name: value for name, value in figures.items() if isinstance(value, int | float)}


def check_floor(figures: Mapping[str, float], config: GateConfig) -> Check:
    auc, f1, guessing_f1 = figures["auc"], figures["micro_f1"], figures["guessing_f1"]
    needed = figures["guessing_auc"] + config.min_auc_over_guessing
    # A floor that is set below guessing is so for both.
    needed_f1 = guessing_f1 + min(config.min_auc_over_guessing, 0)
    return Check.of(
        "floor",
        auc >= needed and f1 >= needed_f1,
        f"AUC is {auc:.4f} and F1 {f1:.4f}; to beat guessing from label frequencies, "
        f"{needed:.4f} and {needed_f1:.4f} are needed",
        advice="The model has learned too little. Check the labels, add facts, or train longer.",
        auc=auc,
        needed=needed,
        f1=f1,
        needed_f1=needed_f1,
    )


def _check_unseen(facts: int, left_out: int) -> Check:
    return Check.of(
        "unseen_facts",
        facts > 0,
        f"{facts} validation facts were judged; {left_out} pairs were left out because the "
        "candidate or a baseline trained on one of their mentions",
        advice="Add validation pairs from new sentences.",
        acceptable=True,
        facts=facts,
        left_out=left_out,
    )


def _check_difference(
    name: str, measure: str, other: str, difference: Difference, margin: float
) -> Check:
    return Check.of(
        name,
        difference.at_worst >= -margin,
        f"{measure} is {_described(difference, other)}, and {-margin:+.4f} is allowed",
        advice=_advice(difference, margin),
        acceptable=True,
        **msgspec.structs.asdict(difference),
        margin=margin,
    )


def _check_relations(
    name: str, other: str, relations: Mapping[str, Difference], config: GateConfig
) -> Check:
    if not relations:
        return Check(name, True, f"no relation has {config.min_relation_facts} validation facts")
    margin = config.max_relation_drop
    by_loss = sorted(relations, key=lambda relation: relations[relation].at_worst)
    failed = [relation for relation in by_loss if relations[relation].at_worst < -margin]
    shown = "; ".join(
        f"{relation} has AUC {_described(relations[relation], other)}"
        for relation in failed[:5] or by_loss[:1]
    )
    return Check.of(
        name,
        not failed,
        f"{len(failed)} of {len(relations)} relations may have lost over {margin}; {shown}",
        advice=_advice(relations[by_loss[0]], margin),
        acceptable=True,
        failed=len(failed),
        judged=len(relations),
        margin=margin,
    )


def _described(difference: Difference, other: str) -> str:
    return (
        f"{difference.candidate:.4f} against {difference.baseline:.4f} for {other}, on "
        f"{difference.facts} facts; the difference is {difference.at_worst:+.4f} at worst"
    )


def _advice(difference: Difference, margin: float) -> str:
    if not difference.facts:
        return "No validation fact has a relation that both models know."
    room = difference.candidate - difference.baseline + margin
    if room <= 0:
        return _WORSE
    # Doubt shrinks with the square root of the facts.
    needed = math.ceil(difference.facts * (difference.doubt / room) ** 2)
    if needed > 20 * difference.facts:
        return _WORSE
    return (
        f"The model may be as good, but {difference.facts} validation facts cannot show it. "
        f"More facts would settle it: about {needed}, if the difference holds. Widen the window, "
        "or raise training.validation_share."
    )
