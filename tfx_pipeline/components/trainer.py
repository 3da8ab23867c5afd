"""The Trainer's module."""

import shutil
from pathlib import Path

from tfx.components.trainer.fn_args_utils import FnArgs

from ra_capnet_keras.config import Config
from ra_capnet_keras.training.loop import LOGS
from ra_capnet_keras.training.preparation import Preparation
from ra_capnet_keras.training.run import train_on_features
from tfx_pipeline.components.transform import read_transformed


def run_fn(arguments: FnArgs) -> None:
    settings = arguments.custom_config
    out = Path(arguments.serving_model_dir)
    train_on_features(
        Preparation.load(Path(settings["vocabulary_uris"][0])),
        read_transformed(arguments.train_files),
        read_transformed(arguments.eval_files),
        config=Config.model_validate_json(settings["config"]),
        out=out,
        work_area=Path(settings["work_area"]),
    )
    shutil.move(out / LOGS, Path(arguments.model_run_dir, LOGS))
