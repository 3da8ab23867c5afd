"""Gate: turns the anomalies and the Evaluator's figures into a blessing and a verdict."""

import json
from pathlib import Path
from typing import Any

from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types import Artifact
from tfx.types.standard_artifacts import ExampleAnomalies, Model, ModelBlessing, ModelEvaluation

from ra_capnet_keras.config import GateConfig
from ra_capnet_keras.evaluation import gates
from ra_capnet_keras.export.card import ModelCard
from tfx_pipeline.components.evaluator import BASELINE, CANDIDATE, read_figures
from tfx_pipeline.components.served_model import model_folder

_VERDICT = "verdict.json"


@component
def Gate(
    anomalies: InputArtifact[ExampleAnomalies],
    evaluation: InputArtifact[ModelEvaluation],
    model: InputArtifact[Model],
    blessing: OutputArtifact[ModelBlessing],
    config: Parameter[str],
    served: InputArtifact[Model] = None,
) -> None:
    settings = GateConfig.model_validate_json(config)
    figures = read_figures(evaluation.uri)
    candidate = figures[CANDIDATE]
    version = served.get_int_custom_property("version") if served else None
    checks = [
        _check_schema(anomalies),
        gates.check_unseen_facts(int(candidate["facts"]), int(candidate["left_out"])),
        gates.check_floor(candidate["auc"], candidate["guessing_auc"], settings),
    ]
    if version is not None:
        served_auc = figures[BASELINE]["auc"]
        checks.append(gates.check_no_regression(candidate["auc"], served_auc, version, settings))

    if served and _model_id(model) == _model_id(served):
        outcome = "unchanged"
    else:
        outcome = "blessed" if all(check.passed for check in checks) else "refused"
    verdict = {
        "outcome": outcome,
        "baseline_version": version,
        "checks": [check._asdict() for check in checks],
        "validation": candidate,
        "baseline_validation": figures.get(BASELINE),
    }
    Path(blessing.uri, _VERDICT).write_text(json.dumps(verdict, indent=2), encoding="utf-8")
    blessing.set_int_custom_property("blessed", int(outcome == "blessed"))


def read_verdict(blessing_uri: str) -> dict[str, Any]:
    return json.loads(Path(blessing_uri, _VERDICT).read_text(encoding="utf-8"))


def _check_schema(anomalies: Artifact) -> gates.Check:
    # ExampleValidator only reports; it stops nothing by itself.
    blessed = anomalies.get_json_value_custom_property("blessed")
    bad = sorted(split for split, value in blessed.items() if not value)
    detail = f"anomalies in {', '.join(bad)}; see {anomalies.uri}" if bad else "no anomalies"
    return gates.Check("schema", not bad, detail)


def _model_id(model: Artifact) -> str:
    return ModelCard.load(model_folder(model)).model_id
