"""Gives this environment spaCy's English model, which is not on PyPI.

It comes from conda-forge where micromamba is installed, and otherwise from spaCy's own releases.
"""

import importlib.util
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

MODEL, VERSION = "en_core_web_sm", "3.8.0"


def main() -> None:
    if importlib.util.find_spec(MODEL):
        return
    if shutil.which("micromamba"):
        folder = Path(sys.prefix, "spacy-model")
        create = ["micromamba", "create", "--yes", "--quiet", "--no-deps", f"--prefix={folder}"]
        subprocess.run([*create, "-c", "conda-forge", f"spacy-model-{MODEL}={VERSION}"], check=True)
        Path(sysconfig.get_path("purelib"), f"{MODEL}.pth").write_text(f"{folder}\n")
    else:
        download = [sys.executable, "-m", "spacy", "download", "--direct", f"{MODEL}-{VERSION}"]
        subprocess.run(download, check=True)


if __name__ == "__main__":
    main()
