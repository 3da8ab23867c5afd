"""The Trainer's module."""

import shutil
from pathlib import Path

import numpy as np
from tfx.components.trainer.fn_args_utils import FnArgs

from ra_capnet_keras.config import Config
from ra_capnet_keras.training.loop import LOGS, make_bag_scorer
from ra_capnet_keras.training.preparation import Preparation
from ra_capnet_keras.training.run import train_on_features
from tfx_pipeline.components.transform import read_transformed

FIRST_SCORES = "first_validation_scores.npy"
_FIRST_BAGS = 256


def run_fn(arguments: FnArgs) -> None:
    settings = arguments.custom_config
    out, notes = Path(arguments.serving_model_dir), Path(arguments.model_run_dir)
    validation = read_transformed(arguments.eval_files)
    model = train_on_features(
        Preparation.load(Path(settings["vocabulary_uris"][0])),
        read_transformed(arguments.train_files),
        validation,
        config=Config.model_validate_json(settings["config"]),
        out=out,
        work_area=Path(settings["work_area"]),
    )
    shutil.move(out / LOGS, notes / LOGS)
    # From Transform's features: a server must give the same from raw text.
    np.save(notes / FIRST_SCORES, make_bag_scorer(model.network, validation, _FIRST_BAGS)())
