import getpass
import shutil
import socket
import subprocess
import time

import pytest

from tests.support import SAMPLE
from tests.tfx_pipeline.support import contents, pipeline
from tfx_pipeline.metadata import PASSWORD_VARIABLE

pytestmark = pytest.mark.slow

PASSWORD = "open-sesame"


@pytest.fixture
def url(tmp_path):
    server = shutil.which("mariadbd") or shutil.which("mariadbd", path="/usr/sbin")
    if not server:
        pytest.skip("MariaDB is not installed")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (tmp_path / "users.sql").write_text(
        f"GRANT ALL ON lineage.* TO ml@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';"
    )
    options = ["--no-defaults", f"--datadir={tmp_path}/mysql", f"--user={getpass.getuser()}"]
    subprocess.run(["mariadb-install-db", *options], check=True, capture_output=True)
    options += ["--bind-address=127.0.0.1", f"--port={port}", "--skip-name-resolve"]
    options += ["--socket=socket", f"--init-file={tmp_path}/users.sql"]
    with subprocess.Popen([server, *options]) as process:
        try:
            while process.poll() is None:
                with socket.socket() as client:
                    if client.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield f"mysql://ml@127.0.0.1:{port}/lineage"
        finally:
            process.terminate()


@pytest.mark.long
def test_a_root_keeps_its_metadata_on_mariadb(url, run, tmp_path, monkeypatch, capsys):
    root = tmp_path / "root"
    assert run(root, SAMPLE, "--metadata", url)[0] == 1
    assert "does not take ml with the password" in capsys.readouterr().err
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    assert run(root, SAMPLE, "--metadata", url)[1]["outcome"] == "pushed"
    assert run(root)[1]["outcome"] == "unchanged"
    assert "Trainer: cached" in capsys.readouterr().err
    (version,) = pipeline("status", root, "--json")[1]["versions"]
    assert version["config"]["training"]["epochs"] == 10
    assert pipeline("prune", root, "--keep-runs=1")[0] == 0
    assert not (root / "metadata.sqlite").exists()
    assert not any(PASSWORD.encode() in content for content in contents(root).values() if content)

    for place, other, message in (
        (root, f"{url}2", "keeps its metadata in mysql"),
        (tmp_path / "other", url, "holds another root's runs"),
        (root, url.replace("@", f":{PASSWORD}@"), f"in {PASSWORD_VARIABLE}"),
        (root, "postgres://ml@127.0.0.1/lineage", "must be given as"),
    ):
        assert run(place, SAMPLE, "--metadata", other)[0] == 2
        assert message in (err := capsys.readouterr().err)
        assert PASSWORD not in err
