"""The manual's commands and snippets, run as a reader would, in a folder with the samples."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from contextlib import ExitStack
from pathlib import Path

import pytest

import ra_capnet_keras
from ra_capnet_cli.main import build_parser
from scripts.command_reference import all_commands
from serving.process import server_process
from tests.support import REPOSITORY, SAMPLE, public_data

PAGES = {path.stem: path for path in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")]}
QUICK = ["bootstrapping", "extraction", "labelling", "model", "serving", "training"]
TRAINING = ["index", "operations", "pipeline", "walkthrough"]
# Other tests do these, or they need what no test has.
NOT_RUN = ("make ", "source ")


def blocks(page):
    text = PAGES[page].read_text(encoding="utf-8")
    fenced = re.findall(r"^ *```(\w+)\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL)
    return [(language, textwrap.dedent(code)) for language, code in fenced]


def lines(script):
    return script.replace("\\\n", " ").splitlines()


@pytest.mark.parametrize("page", PAGES)
def test_every_command_and_option_exists(page, tmp_path):
    commands = all_commands(build_parser())
    for language, code in blocks(page):
        if language == "yaml" and "labels:" not in code and "[0." not in code:
            (tmp_path / "config.yaml").write_text(code, encoding="utf-8")
            ra_capnet_keras.load_config(file=tmp_path / "config.yaml")
        for use in re.findall(r"^ra-capnet .*(?:\n +.*)*", code, re.MULTILINE):
            name = max((name for name in commands if use.startswith(f"{name} ")), key=len)
            options = set(re.findall(r"--[\w-]+", commands[name].format_usage()))
            assert set(re.findall(r"(?<![=\w])--[\w-]+", use)) <= options, use


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [*QUICK, *(pytest.param(page, marks=pytest.mark.manual) for page in TRAINING)]
)
def test_following_a_page(page, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    shutil.copytree(REPOSITORY / "examples", "examples")
    here, names = {"/srv": str(tmp_path)}, {}

    def localised(code):
        return re.sub("|".join(here), lambda found: here[found[0]], code)

    with ExitStack() as servers:

        def serve(models):
            server = servers.enter_context(server_process(Path(models)))
            here.update({"127.0.0.1:8500": server.address, "127.0.0.1:8501": server.rest_address})

        # What the page takes the reader to have already.
        if page in ("extraction", "serving", "training"):
            shutil.copytree(request.getfixturevalue("model_folder"), "model")
            names = {"rc": ra_capnet_keras, "model": request.getfixturevalue("model")}
        if page == "serving":
            serve(request.getfixturevalue("model_folder").parent)
        if page == "walkthrough":
            public_data("text")
        if page == "operations":
            shutil.copytree(SAMPLE, "data/2027-01-01")

        ran = 0
        for language, code in blocks(page):
            if language == "python":
                exec(localised(code), names)
                ran += 1
            for line in lines(localised(code)) if language == "sh" else ():
                words = shlex.split(line)
                if words[1:3] == ["pipeline", "accept"]:
                    Path("no_floor.yaml").write_text("gate: {min_auc_over_guessing: -1}")
                    worse = "ra-capnet pipeline run --data data --root root --epochs 1"
                    worse += " --config no_floor.yaml"
                    assert subprocess.run(worse.split()).returncode == 3
                if words[0] == "cd":
                    os.chdir(words[1])
                elif words[:2] == ["ra-capnet", "serve"]:
                    serve(build_parser().parse_args(words[1:]).models)
                elif not line.startswith(NOT_RUN):
                    run = subprocess.run(["bash", "-c", line], capture_output=True, text=True)
                    assert run.returncode == 0, f"{line}\n{run.stderr}"
                    assert words[0] != "curl" or "error" not in json.loads(run.stdout)
                    ran += 1
    assert ran
