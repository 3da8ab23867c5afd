"""Judging a wording by how often other sentences confirm its tuples."""

from collections import defaultdict
from collections.abc import Iterable

from ra_capnet_keras.bootstrapping.passages import Passage
from ra_capnet_keras.bootstrapping.readings import Frame, Reading
from ra_capnet_keras.bootstrapping.task import Task
from ra_capnet_keras.data.records import Pair

# A frame must tie so many different seeds.
LEAST_SUPPORT = 3
_LEAST_AGREEMENT = 0.6
# What is assumed of a word in the way, and how many tuples that assumption is worth.
_UNKNOWN_WORD, _ITS_WEIGHT = 0.4, 25


class Agreement:
    """1 means "as often as the tuples that are `stated` are confirmed themselves".

    Only the given labels' plain readings are ever the measure, so learning cannot drift.
    """

    def __init__(self, stated: Iterable[Reading], task: Task) -> None:
        self._task = task
        self._outright: dict[Pair, set[Passage]] = defaultdict(set)
        self._sentences: dict[Pair, set[Passage]] = defaultdict(set)
        for reading in stated:
            self._sentences[key := task.key(reading.context)].add(reading.passage)
            if not reading.tail.through:
                self._outright[key].add(reading.passage)
        repeated = sum(len(found) > 1 for found in self._sentences.values())
        self._usual = (1 + repeated) / (len(self._sentences) + 3)

    def of_frames(self, readings: Iterable[Reading]) -> dict[Frame, float]:
        """Only those that agree well enough."""
        tuples: dict[Frame, set[Pair]] = defaultdict(set)
        votes: dict[Frame, dict[Pair, int]] = defaultdict(dict)
        for reading in readings:
            tuples[reading.frame].add(key := self._task.key(reading.context))
            # A frame that gives seeds backwards as well does not tell the head from the tail.
            for pair, vote in ((key, 1), (key[::-1], -1)):
                sentences = self._sentences.get(pair, ())
                if pair in self._task.seeds or reading.passage.has_others_in(sentences):
                    votes[reading.frame][pair] = vote
        agreement = {
            frame: net / (len(tuples[frame]) + 3) / self._usual
            for frame, each in votes.items()
            if (net := sum(each.values())) >= LEAST_SUPPORT
        }
        return {frame: min(1, a) for frame, a in agreement.items() if a >= _LEAST_AGREEMENT}

    def of_words_in_the_way(self, readings: Iterable[Reading]) -> dict[str, float]:
        """To buy shares of Acme is to buy Acme, as other sentences say; to buy its plant is not."""
        confirmed: dict[str, dict[Pair, bool]] = defaultdict(dict)
        for reading in readings:
            key = self._task.key(reading.context)
            is_said_outright = reading.passage.has_others_in(self._outright.get(key, ()))
            for word in reading.tail.through[::2]:
                confirmed[word][key] = is_said_outright or confirmed[word].get(key, False)
        assumed = _UNKNOWN_WORD * _ITS_WEIGHT
        return {
            word: min(1, (sum(by.values()) / self._usual + assumed) / (len(by) + _ITS_WEIGHT))
            for word, by in confirmed.items()
        }
