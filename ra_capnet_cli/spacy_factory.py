"""The entry point behind `nlp.add_pipe("ra_capnet")`.

spaCy imports this module whenever it starts, so what is heavy is imported late.
"""

from typing import Any

from spacy.language import Language

from ra_capnet_keras.errors import InputError

_DEFAULTS = dict.fromkeys(["model", "server", "kb", "types", "min_precision"])


@Language.factory("ra_capnet", default_config=_DEFAULTS | {"corrections": ()})
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    server: str | None,
    kb: str | None,
    types: dict[str, str] | None,
    corrections: Any,
    min_precision: float | None,
) -> Any:
    from ra_capnet_keras import Extractor, load_model
    from ra_capnet_keras.extraction.spacy_component import FactsComponent
    from serving import Client

    if bool(model) == bool(server):
        raise InputError("the ra_capnet component needs either `model` or `server` in its config")
    scorer = load_model(model) if model else Client(str(server))
    return FactsComponent(
        Extractor(scorer, kb=kb, types=types, corrections=corrections, min_precision=min_precision)
    )
