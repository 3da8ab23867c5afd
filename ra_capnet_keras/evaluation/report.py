"""An evaluation as text, and as files."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ra_capnet_keras.evaluation.metrics import Evaluation
from ra_capnet_keras.evaluation.ranking import Ranking


def summary(evaluation: Evaluation) -> str:
    precisions = {
        "P@100": evaluation.p_at_100,
        "P@200": evaluation.p_at_200,
        "P@300": evaluation.p_at_300,
    }
    lines = [
        f"{evaluation.pairs} pairs, {evaluation.facts} facts",
        f"AUC {evaluation.auc:.4f}  max F1 {evaluation.max_f1:.4f}"
        + "".join(f"  {name} {p:.3f}" for name, p in precisions.items() if p is not None),
        f"At the thresholds: precision {evaluation.precision:.4f}  recall {evaluation.recall:.4f}"
        f"  micro F1 {evaluation.micro_f1:.4f}  macro F1 {evaluation.macro_f1:.4f}",
    ]
    if several := evaluation.several_relations:
        lines.append(
            f"{several.pairs} pairs with several relations: AUC {several.auc:.4f}"
            f"  F1 {several.f1:.4f}  exact match {several.exact_match:.4f}"
        )
    width = max(map(len, ["relation", *evaluation.relations]))
    lines += ["", f"{'relation':{width}}  facts  predicted  precision  recall     F1    AUC"]
    lines += [
        f"{name:{width}}  {row.facts:5}  {row.predicted:9}  {row.precision:9.3f}  {row.recall:6.3f}"
        f"  {row.f1:5.3f}  {row.auc:5.3f}" + ("" if row.known else "  not in the model")
        for name, row in evaluation.relations.items()
        if row.facts or row.predicted
    ]
    return "\n".join(lines)


def write_report(evaluation: Evaluation, folder: Path) -> None:
    """Writes `metrics.json`, and the exact curve as `pr_curve.csv` and `pr_curve.png`."""
    folder.mkdir(parents=True, exist_ok=True)
    figures = json.dumps(evaluation.to_dict(), indent=2, ensure_ascii=False)
    (folder / "metrics.json").write_text(figures + "\n", encoding="utf-8")

    ranking = evaluation.ranking
    corners = ranking.corners()
    precision, recall = ranking.precision[corners], ranking.recall[corners]
    np.savetxt(
        folder / "pr_curve.csv",
        np.column_stack([corners + 1, ranking.scores[corners], precision, recall]),
        fmt=["%d", "%.9g", "%.17g", "%.17g"],
        delimiter=",",
        header="rank,score,precision,recall",
        comments="",
    )
    plot_curves({"The model": ranking}, folder / "pr_curve.png")


def plot_curves(rankings: Mapping[str, Ranking], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 4.5), layout="constrained")
    axes = figure.subplots()
    for index, (name, ranking) in enumerate(rankings.items()):
        corners = ranking.corners()
        label = f"{name}, AUC {ranking.auc:.3f}"
        # There are ten colours.
        style = ("-", "--", ":")[index // 10 % 3]
        axes.plot(ranking.recall[corners], ranking.precision[corners], style, label=label)
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.02), ylim=(0, 1.02))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left", fontsize="small")
    figure.savefig(path, dpi=120)
