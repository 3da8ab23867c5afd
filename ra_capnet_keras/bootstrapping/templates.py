"""The baseline: label words in generic templates, and the seeds that they give."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ra_capnet_keras.bootstrapping.passages import Context, Passage
from ra_capnet_keras.bootstrapping.task import Findings, Match, Pattern, Task
from ra_capnet_keras.data.records import Pair

# <noun> and <verb> are a label with that part of speech. Brackets hold what may be left out.
_DIRECTED = (
    "TAIL 's <noun> [,] HEAD",
    "TAIL <noun> HEAD",
    "HEAD [,|is|was] <noun> of TAIL",
    "HEAD 's <noun> of TAIL",
    "<noun> of TAIL by HEAD",
    "HEAD [has|have|had|will] <verb> TAIL",
    "TAIL [,|was|is|has been|will be] <verb> by HEAD",
)
_SYMMETRIC = (
    "HEAD [has|have|had|will] <verb> with TAIL",
    "HEAD 's <noun> with TAIL",
    "<noun> of HEAD and TAIL",
    "<noun> between HEAD and TAIL",
    "HEAD and TAIL [has|have|had|will] <verb>",
)
_TEMPLATES = {
    template: re.compile(" " + re.sub(r"\[(.*?)\] ", r"(?:(?:\1) )?", f"{template} "))
    for template in (*_DIRECTED, *_SYMMETRIC)
}
_LONGEST_MIDDLE = 7
# What one match is worth to a tuple.
_SCORE = 0.7


def template_of(context: Context, task: Task) -> str | None:
    if context.distance > _LONGEST_MIDDLE:
        return None
    parts = (" ".join(_symbols(context.passage, range(*span))) for span in context.around(5))
    text = f" {context.written(*parts)} "
    for template in _SYMMETRIC + _DIRECTED[3:] if task.symmetric else _DIRECTED:
        if _TEMPLATES[template].search(text) and not task.is_struck(template):
            return template
    return None


def _symbols(passage: Passage, places: range) -> Iterator[str]:
    tokens = passage.tokens
    # The argument "its" has its possessive built in.
    if places and places.start and tokens.tags[places.start - 1] == "PRP$":
        yield "'s"
    labels = {at: label for label in passage.labels for at in range(label.start, label.end)}
    for at in places:
        word = tokens.words[at].lower()
        if at not in labels:
            if word != "the":
                yield "'s" if tokens.tags[at] == "POS" else word
        elif at == labels[at].start:
            yield "<verb>" if tokens.tags[at].startswith("VB") else "<noun>"


def template_matches(passages: Iterable[Passage], task: Task) -> list[Match]:
    return [
        Match(context, template, _SCORE)
        for passage in passages
        for context in task.contexts(passage)
        if (template := template_of(context, task))
    ]


def sentence_counts(matches: Iterable[Match], task: Task) -> dict[Pair, int]:
    passages = defaultdict(set)
    for match in matches:
        passages[task.key(match.context)].add(match.context.passage)
    return {key: len(found) for key, found in passages.items()}


def seeds_from(matches: Iterable[Match], task: Task, frequency: int) -> set[Pair]:
    """The user's, and the tuples that the templates find in `frequency` distinct sentences."""
    found = {key for key, count in sentence_counts(matches, task).items() if count >= frequency}
    return (found | task.seeds) - task.negative_seeds


def baseline(passages: list[Passage], task: Task, seed_frequency: int) -> Findings:
    matches = template_matches(passages, task)
    confidences = {key: 1 - (1 - _SCORE) ** n for key, n in sentence_counts(matches, task).items()}
    patterns = [
        Pattern(template, _SCORE, len(tuples))
        for template in _TEMPLATES
        if (tuples := {task.key(m.context) for m in matches if m.pattern == template})
    ]
    return Findings(confidences, matches, patterns, seeds_from(matches, task, seed_frequency))
