"""DataGate: stops a run before it trains on bad data."""

from pathlib import Path

from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types import Artifact
from tfx.types.standard_artifacts import ExampleAnomalies, Examples, Model

from ra_capnet_keras.card import ModelCard
from ra_capnet_keras.config import GateConfig
from ra_capnet_keras.data.splits import check_splits
from ra_capnet_keras.errors import InputError
from ra_capnet_keras.export.trained_model import load_model, load_trained_on
from ra_capnet_keras.features.examples import example_to_bag
from ra_capnet_keras.gates.agreement import check_new_labels, new_pairs
from ra_capnet_keras.gates.check import Check
from ra_capnet_keras.gates.data import Profile, check_data
from tfx_pipeline.components.census import Census, DataCensus
from tfx_pipeline.components.served_model import model_folder
from tfx_pipeline.components.stored_examples import read_split
from tfx_pipeline.records import AcceptedData, Release, Verdict


class DataVerdict(Artifact):
    """A folder that `Verdict.load` reads."""

    TYPE_NAME = "DataVerdict"


@component
def DataGate(
    anomalies: InputArtifact[ExampleAnomalies],
    examples: InputArtifact[Examples],
    census: InputArtifact[DataCensus],
    verdict: OutputArtifact[DataVerdict],
    config: Parameter[str],
    state_dir: Parameter[str],
    served: InputArtifact[Model] = None,
) -> None:
    counts, settings = Census.load(census), GateConfig.model_validate_json(config)
    version = served.get_int_custom_property("version") if served else None
    usual = _profile_of(model_folder(served)) if served else None
    accepted = AcceptedData.load(state_dir)
    if accepted and accepted.over_version == version:
        usual, note = accepted.profile, accepted.note
    else:
        note = None
    checks = [
        _check_splits(counts, is_first=served is None),
        _check_schema(anomalies),
        *check_data(counts.profile(), usual, settings),
    ]
    # The served version cannot be expected to know data that was accepted as different.
    if served and not note:
        bags = map(example_to_bag, read_split(examples, "train"))
        if new := new_pairs(bags, load_trained_on(model_folder(served))):
            checks.append(check_new_labels(new, load_model(model_folder(served)), settings))
    Verdict(
        "blessed" if all(check.passed for check in checks) else "refused",
        version,
        checks,
        profile=counts.profile(),
        release=Release(overlap=usual.overlap if usual else 0.0, accepted=note),
    ).save(verdict.uri)


def _profile_of(version: Path) -> Profile:
    card = ModelCard.load(version)
    return Profile(card.training_pairs, card.training_facts, Release.of(version).overlap)


def _check_splits(counts: Census, *, is_first: bool) -> Check:
    """Too little data is bad input at first, and a refusal once there has been enough."""
    train, validation = (counts.facts(split) for split in ("train", "val"))
    try:
        check_splits(set(train), set(validation))
    except InputError as error:
        if is_first:
            raise
        return Check("splits", False, str(error), advice="Look for missing or cut-off files.")
    totals = sum(train.values()), sum(validation.values())
    return Check("splits", True, "{} facts to train on, and {} to validate".format(*totals))


def _check_schema(anomalies: Artifact) -> Check:
    # ExampleValidator only reports; it stops nothing by itself.
    blessed = anomalies.get_json_value_custom_property("blessed")
    bad = sorted(split for split, value in blessed.items() if not value)
    return Check.of(
        "schema",
        not bad,
        f"anomalies in {', '.join(bad)}" if bad else "no anomalies",
        advice=f"ExampleValidator describes them in {anomalies.uri}.",
    )
