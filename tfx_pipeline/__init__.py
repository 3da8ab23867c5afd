"""The TFX pipeline. Its components are thin calls into `ra_capnet_keras`."""

import os

from tfx_pipeline.root import Root
from tfx_pipeline.spec import PipelineSpec

# Google's client libraries, which TFX imports, otherwise look for a cloud metadata server.
os.environ.setdefault("NO_GCE_CHECK", "true")

__all__ = ["PipelineSpec", "Root"]
