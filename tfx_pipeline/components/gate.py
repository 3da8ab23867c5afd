"""Gate: gathers every check into one verdict, and blesses the model if all passed."""

import msgspec
from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types.standard_artifacts import InfraBlessing, Model, ModelBlessing, ModelEvaluation

from ra_capnet_keras.gates.agreement import VALIDATION_LABELS
from ra_capnet_keras.gates.quality import BASELINE, BEST, CANDIDATE
from tfx_pipeline.components.data_gate import DataVerdict
from tfx_pipeline.components.evaluator import read_judgement
from tfx_pipeline.components.infra_validator import read_check
from tfx_pipeline.components.served_model import is_served
from tfx_pipeline.records import Release, Verdict


@component
def Gate(
    data_verdict: InputArtifact[DataVerdict],
    evaluation: InputArtifact[ModelEvaluation],
    infra_blessing: InputArtifact[InfraBlessing],
    model: InputArtifact[Model],
    blessing: OutputArtifact[ModelBlessing],
    release: Parameter[str],
    served: InputArtifact[Model] = None,
    test: InputArtifact[ModelEvaluation] = None,
) -> None:
    """`release` is JSON: what was known of the version's record when the run was planned."""
    data, judgement = Verdict.require(data_verdict.uri), read_judgement(evaluation)
    checks = [*data.checks, *judgement.checks, read_check(infra_blessing)]
    if data.release.accepted:
        # The served version cannot be expected to know data that was accepted as different.
        checks = [check for check in checks if check.name != VALIDATION_LABELS]
    is_blessed = all(check.passed for check in checks) and not is_served(model, served)
    best = served.get_int_custom_property("best_version") if served else None
    leaders = {CANDIDATE: None, BASELINE: data.baseline_version, BEST: best}
    Verdict(
        "blessed" if is_blessed else "unchanged" if is_served(model, served) else "refused",
        data.baseline_version,
        checks,
        best_version=best,
        validation=judgement.figures[CANDIDATE],
        baseline_validation=judgement.figures.get(BASELINE),
        test=read_judgement(test).figures[CANDIDATE] if test else None,
        profile=data.profile,
        release=msgspec.structs.replace(
            msgspec.json.decode(release, type=Release),
            best=None if data.release.accepted else leaders[judgement.leader],
            overlap=data.release.overlap,
            accepted=data.release.accepted,
        ),
    ).save(blessing.uri)
    blessing.set_int_custom_property("blessed", int(is_blessed))
