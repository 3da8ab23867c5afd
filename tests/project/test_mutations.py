"""Each equation, the metric and each gate is broken in a copy of the code, and a test must fail."""

import shutil
import subprocess
import sys

import pytest

from tests.support import REPOSITORY

LIBRARY, TESTS = "ra_capnet_keras", "tests/ra_capnet_keras"
EQUATIONS, MODELS = f"{TESTS}/layers/test_equations.py", f"{TESTS}/models"
METRICS, GATES = f"{TESTS}/evaluation", f"{TESTS}/gates"
PIPELINE = "tests/tfx_pipeline/test_pipeline.py"

# By file and the tests that guard it: what is broken, from what, to what.
FAULTS = {
    (f"{LIBRARY}/layers/position_embedding.py", EQUATIONS): {
        "distances": ("positions - end + 1", "positions - end"),
    },
    (f"{LIBRARY}/layers/summed_blstm.py", EQUATIONS): {
        "eq_3": ('merge_mode="sum"', 'merge_mode="ave"'),
    },
    (f"{LIBRARY}/models/ra_capnet.py", MODELS): {
        "eq_4": ("query = head - tail", "query = tail - head"),
    },
    (f"{LIBRARY}/layers/relation_query_attention.py", EQUATIONS): {
        "eq_6": ("self.width**0.5", "self.width"),
        "eq_8": ("ops.reshape(self.value_kernel", "ops.reshape(self.key_kernel"),
    },
    (f"{LIBRARY}/layers/feed_forward.py", EQUATIONS): {"eq_10": ('"relu"', '"elu"')},
    (f"{LIBRARY}/regularizers.py", EQUATIONS): {
        "eq_11": ("ops.square(mean_unit)", "ops.abs(mean_unit)"),
    },
    (f"{LIBRARY}/regularizers.py", MODELS): {"eq_20": ("L2(weight)", "L1(weight)")},
    (f"{LIBRARY}/layers/squash.py", EQUATIONS): {"eq_14": ("1 + ops.square(length)", "1 + length")},
    (f"{LIBRARY}/layers/dynamic_routing.py", EQUATIONS): {
        "eq_18": ("source * ops.softmax(logits)", "source * ops.softmax(logits, 0)"),
        "agreement": ("logits + agreement", "agreement"),
    },
    (f"{LIBRARY}/losses.py", EQUATIONS): {
        "eq_19": ("(self.threshold - self.margin)", "self.threshold"),
    },
    (f"{LIBRARY}/layers/bag_pooling.py", EQUATIONS): {
        "pooling": ("ops.exp(sharpness * scores)", "ops.exp(scores)"),
    },
    (f"{LIBRARY}/evaluation/ranking.py", METRICS): {
        "auc": ("(found - 1) / ranks", "found / (ranks + 1)"),
        "unknown_facts": ("sum(map(len, self.labels))", "int(self.matrix.sum())"),
        "ties": ("ties | correct", "correct"),
        "precision_at": ("self.correct[:rank]", "self.correct[: rank + 1]"),
    },
    (f"{LIBRARY}/gates/data.py", f"{GATES}/test_data.py"): {
        "shared_pairs": ("overlap <= allowed", "True"),
        "volume": ("kept >= config.min_volume", "True"),
        "relations": ("not common,", "True,"),
        "label_shift": ("moved <= allowed and", "True and"),
        "density": ("1 / limit <= density <= limit", "True"),
    },
    (f"{LIBRARY}/gates/agreement.py", f"{GATES}/test_agreement.py"): {
        "new_labels": ("auc >= needed", "True"),
    },
    (f"{LIBRARY}/gates/quality.py", f"{GATES}/test_quality.py"): {
        "floor_auc": ("auc >= needed and", "True and"),
        "floor_f1": ("f1 >= needed_f1", "True"),
        "unseen_facts": ("facts > 0,", "True,"),
        "validation_labels": ("if role == BASELINE:", "if False:"),
        "no_regression": ("difference.at_worst >= -margin", "True"),
        "by_relation": ("not failed,", "True,"),
        "no_drift": ("for role in (BASELINE, BEST):", "for role in (BASELINE,):"),
    },
    (f"{LIBRARY}/gates/resampling.py", f"{GATES}/test_quality.py"): {
        "doubt": ("self.baseline - self.doubt", "self.baseline"),
    },
    (
        "tfx_pipeline/components/data_gate.py",
        f"{PIPELINE}::test_bad_data_stops_the_run_before_training",
    ): {
        "splits": ('Check("splits", False', 'Check("splits", True'),
        "schema": ("not bad,", "True,"),
        "data_verdict": ("all(check.passed", "any(check.passed"),
    },
    (
        "tfx_pipeline/components/infra_validator.py",
        f"{PIPELINE}::test_an_export_that_fails_or_scores_otherwise_is_not_servable",
    ): {"servable": ("gap <= _TOLERANCE", "True")},
    (
        "tfx_pipeline/components/gate.py",
        f"{PIPELINE}::test_a_model_trained_on_shuffled_labels_is_refused",
    ): {"verdict": ("all(check.passed", "any(check.passed")},
}
CASES = {name: (*place, *change) for place, each in FAULTS.items() for name, change in each.items()}


def test_each_fault_has_one_place_in_the_code():
    counts = {
        name: (REPOSITORY / file).read_text(encoding="utf-8").count(right)
        for name, (file, _, right, _) in CASES.items()
    }
    assert counts == dict.fromkeys(CASES, 1)


@pytest.mark.mutations
@pytest.mark.parametrize("name", CASES)
def test_a_test_notices(name, tmp_path):
    file, tests, right, wrong = CASES[name]
    copy = shutil.copytree(
        REPOSITORY, tmp_path / "copy", ignore=shutil.ignore_patterns(".*", "build", "__pycache__")
    )
    code = (copy / file).read_text(encoding="utf-8")
    (copy / file).write_text(code.replace(right, wrong), encoding="utf-8")
    command = [sys.executable, "-m", "pytest", "--exitfirst", "--tb=line", "-rfE", tests]
    run = subprocess.run(command, cwd=copy, capture_output=True, text=True)
    # A failed assertion, and no crash that any change might cause.
    assert run.returncode == pytest.ExitCode.TESTS_FAILED, run.stdout
    assert "\nFAILED " in run.stdout
    assert "AssertionError" in run.stdout or ": assert " in run.stdout, run.stdout
