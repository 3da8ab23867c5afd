"""A DAG file that needs only Airflow, since its packages cannot be installed beside TFX."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from pprint import pformat

from ra_capnet_keras.data.files import open_output
from tfx_pipeline.orchestrators.tasks import RETRIES
from tfx_pipeline.steps import PLAN, VERDICT

_SKIPPED = 99
_DAG = '''\
"""Trains, gates and pushes {name}. Written by `ra-capnet pipeline airflow`.

If only {verdict} fails, a gate refused the run or a rollback holds it; its log has the report.
"""

from datetime import timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, chain, literal

COMMANDS = {commands}

with DAG({name!r}, schedule={schedule!r}, catchup=False, max_active_runs=1, doc_md=__doc__):
    tasks = [
        BashOperator(
            task_id=task,
            bash_command=literal(f'exec {{command}} --key="$RUN_KEY"'),
            env={{"RUN_KEY": "{{{{ run_id }}}}"}},
            append_env=True,
            skip_on_exit_code={skipped},
            trigger_rule="none_failed",
            retries=0 if task == {verdict!r} else {retries},
            retry_delay=timedelta(minutes=1),
            do_xcom_push=False,
        )
        for task, command in COMMANDS.items()
    ]
    chain(*tasks)
'''


def write_dag(tasks: Mapping[str, list[str]], out: Path, *, name: str, schedule: str) -> None:
    commands = {
        task: shlex.join(
            command if task in (PLAN, VERDICT) else [*command, f"--skipped={_SKIPPED}"]
        )
        for task, command in tasks.items()
    }
    source = _DAG.format(
        name=name,
        schedule=schedule,
        commands=pformat(commands, width=100, sort_dicts=False),
        skipped=_SKIPPED,
        retries=RETRIES,
        verdict=VERDICT,
    )
    with open_output(out) as file:
        file.write(source.encode())
