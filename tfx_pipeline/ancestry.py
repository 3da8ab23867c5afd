"""Which version a run's training starts from."""

import logging

from ra_capnet_keras.export.trained_model import load_stored_config
from ra_capnet_keras.training.warm_start import why_not_from
from serving.versions import served_version
from tfx_pipeline.records import Release
from tfx_pipeline.spec import PipelineSpec

logger = logging.getLogger(__name__)


def choose_ancestor(spec: PipelineSpec) -> int | None:
    served = served_version(spec.root.serving) if spec.warm_start else None
    if served is None:
        return None
    release = Release.of(spec.root.version(served))
    # With nothing changed, start where the served version did: the cache then gives it again.
    is_there = release.ancestor is None or spec.root.version(release.ancestor).is_dir()
    if release.recipe == spec.recipe and is_there:
        return release.ancestor
    if conflict := why_not_from(load_stored_config(spec.root.version(served)), spec.config):
        logger.warning("Starting cold, not from version %d: %s", served, conflict)
        return None
    return served
