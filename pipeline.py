"""`ra-capnet pipeline run`, with the same options. Without any, it runs on the sample."""

import sys
from pathlib import Path

from ra_capnet_cli.main import main

if __name__ == "__main__":
    here = Path(__file__).parent
    on_the_sample = ["--data", f"{here}/examples/geography", "--root", f"{here}/build/pipeline"]
    sys.exit(main(["pipeline", "run", *(sys.argv[1:] or on_the_sample)]))
