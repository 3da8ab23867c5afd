"""This product, in a process of its own so that its memory can be measured.

    python -m benchmarks.our_side train TRAIN VAL VECTORS OUT EPOCHS
    python -m benchmarks.our_side score MODEL DATA OUT

Each mode prints its figures as JSON.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

from ra_capnet_cli.console import import_tensorflow, set_up_console


def run_training(data: str, val: str, vectors: str, out: str, epochs: str) -> Any:
    """Times all of `train --preset quick`, with validating and exporting."""
    from ra_capnet_keras import load_config, train

    config = load_config("quick", training={"epochs": epochs})
    started = time.perf_counter()
    aucs = train(data, val=val, vectors=vectors, out=out, config=config).card.validation_aucs
    return {"seconds": time.perf_counter() - started, "epochs": len(aucs), "auc": max(aucs)}


def run_scoring(model_folder: str, data: str, out: str) -> Any:
    """Times `predict` from file to file, with a model that is loaded and has been called once."""
    from ra_capnet_cli.predict import write_predictions
    from ra_capnet_keras import Mention, load_model, read_bags

    mention = Mention.find(" ".join(["Oslo", *["and"] * 28, "Norway"]), "Oslo", "Norway")
    model = load_model(model_folder)
    model.score([mention])
    ready = time.perf_counter()
    with Path(out).open("wb") as output:
        write_predictions(model, read_bags(data, labelled=False), output, all_scores=False)
    return {"seconds": time.perf_counter() - ready, "start_up_seconds": ready - STARTED}


if __name__ == "__main__":
    STARTED = time.perf_counter()
    set_up_console()
    mode, *arguments = sys.argv[1:]
    import_tensorflow(only_scoring=mode == "score")
    print(json.dumps(run_training(*arguments) if mode == "train" else run_scoring(*arguments)))
