"""The `all` method: frames in the dependency tree, learned labels and a self-trained classifier."""

import statistics
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from ra_capnet_keras.bootstrapping.agreement import Agreement
from ra_capnet_keras.bootstrapping.label_learning import about_seeds, new_labels
from ra_capnet_keras.bootstrapping.labels import Labels
from ra_capnet_keras.bootstrapping.readings import Reading, readings_of, usual_frames
from ra_capnet_keras.bootstrapping.reservoir import Placed, Reservoir
from ra_capnet_keras.bootstrapping.task import Findings, Match, Pattern, Task
from ra_capnet_keras.bootstrapping.weighing import confidences, prior, self_trained, with_rivals
from ra_capnet_keras.data.records import Pair

# What a learned frame is worth at best, beside a plain reading of a given label.
_LEARNED = 0.75


def frames(reservoir: Reservoir, placed: list[Placed], labels: Labels, task: Task) -> Findings:
    """`placed` is what the reservoir read for the `labels`."""

    def read(placed: Iterable[Placed], labels: Labels) -> list[Reading]:
        passages = reservoir.labelled(placed, labels, whole=True)
        found = (reading for passage in passages for reading in readings_of(passage, task))
        return [reading for reading in found if not task.is_struck(reading.pattern)]

    def is_plain(reading: Reading) -> bool:
        is_usual = reading.frame in usual or reading.is_plain(symmetric=task.symmetric)
        return is_usual and reading.label.word in labels.given

    def sure(readings: list[Reading]) -> list[Reading]:
        plain = (r for r in readings if is_plain(r) and not (r.has_gap or r.is_of_a_part))
        return [r for r in plain if task.key(r.context) not in task.negative_seeds]

    readings = read(placed, labels)
    usual = usual_frames(readings)
    seeds = {task.key(reading.context) for reading in sure(readings)} | task.seeds
    unlabelled = (p for p in about_seeds(placed, seeds) if not labels.occur_in(p.sentence.text))
    passages = reservoir.passages(unlabelled, labels, whole=True)
    if learned := new_labels(passages, seeds, reservoir.documents, task):
        forms = {form: ties for each in learned.values() for form, ties in each.items()}
        more = Labels(labels.given, forms)
        readings = read(reservoir.read(more), more)

    # A given verb has its plain reading, and no other.
    unsure = [
        r for r in readings if not (r.has_gap or (r.is_verb and r.label.word in labels.given))
    ]
    agreement = Agreement(sure(readings), task)
    trust = agreement.of_frames(unsure)
    readings = [reading for reading in readings if is_plain(reading) or reading.frame in trust]
    words = agreement.of_words_in_the_way(readings)
    odds = np.array(
        [prior(r, 1 if is_plain(r) else _LEARNED * trust[r.frame], words) for r in readings]
    )
    odds = self_trained(readings, with_rivals(readings, odds, task), task)
    matches = [
        Match(reading.context, reading.pattern, score, reading.is_denied)
        for reading, score in zip(readings, (1 / (1 + np.exp(-odds))).tolist(), strict=True)
    ]
    used = [word for word in learned if any(frame.word == word for frame in trust)]
    return Findings(confidences(matches, task), matches, _patterns(matches, task), seeds, used)


def _patterns(matches: Iterable[Match], task: Task) -> list[Pattern]:
    scores: dict[str, dict[Pair, float]] = defaultdict(dict)
    for match in matches:
        if not match.denies:
            scores[match.pattern][task.key(match.context)] = match.score
    return [Pattern(text, statistics.fmean(by.values()), len(by)) for text, by in scores.items()]
