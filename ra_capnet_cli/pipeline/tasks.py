"""The commands for orchestrators: those that write their files, and those that their tasks run."""

import argparse
import sys
from pathlib import Path

from ra_capnet_cli.options import Commands, add_path, config_from
from ra_capnet_cli.pipeline.runs import (
    add_action,
    add_run_options,
    print_outcome,
    running_tfx,
    spec_from,
)
from ra_capnet_keras.errors import InputError


def add_to(actions: Commands) -> None:
    airflow = add_action(actions, "airflow", "write an Airflow 3 DAG", write_dag)
    airflow.add_argument("--schedule", default="@daily", metavar="CRON", help="(%(default)s)")
    kubeflow = add_action(actions, "kubeflow", "write a Kubeflow Pipelines package", write_package)
    kubeflow.add_argument("--image", required=True, help="one built from deploy/Dockerfile")
    kubeflow.add_argument("--volume", metavar="CLAIM:PATH", help="holds the root and the data")
    kubeflow.add_argument("--secret", metavar="NAME", help="its `password` is that of --metadata")
    kubeflow.add_argument("--gpus", type=int, default=0, metavar="N", help="for the Trainer")
    for parser in (airflow, kubeflow):
        add_path(parser, "--out", "FILE", "the file to write")
        add_run_options(parser)

    plan = add_action(
        actions, "plan", "an orchestrator's first task: fix a run's inputs", make_plan
    )
    add_run_options(plan)
    step = add_action(actions, "step", "an orchestrator's task: run one component", run_step)
    step.add_argument("step", metavar="COMPONENT")
    step.add_argument(
        "--skipped", type=int, default=0, metavar="STATUS", help="exit so if unneeded"
    )
    verdict = add_action(actions, "verdict", "an orchestrator's last task; may exit 3", conclude)
    for parser in (plan, step, verdict):
        parser.add_argument("--key", required=True, help="the orchestrator's name for this run")


def make_plan(options: argparse.Namespace) -> None:
    spec = spec_from(options)
    with running_tfx():
        from tfx_pipeline.local_runner import plan_run

        plan_run(spec).save(spec.root, options.key)


def run_step(options: argparse.Namespace) -> int:
    from tfx_pipeline.plan import Plan
    from tfx_pipeline.root import Root
    from tfx_pipeline.steps import COMPONENTS

    if options.step not in COMPONENTS:
        raise InputError(f"no component {options.step}; there are {', '.join(COMPONENTS)}")
    root = Root.at(options.root, options.name)
    plan = Plan.load(root, options.key)
    if not plan.needs(root, options.step):
        print(f"{options.step}: not needed in this run", file=sys.stderr)
        return options.skipped
    with running_tfx():
        from tfx_pipeline.local_runner import run_task

        run_task(root, plan, options.step)
    return 0


def conclude(options: argparse.Namespace) -> int:
    from tfx_pipeline.plan import Plan
    from tfx_pipeline.report import conclude
    from tfx_pipeline.root import Root

    root = Root.at(options.root, options.name)
    return print_outcome(conclude(root, Plan.load(root, options.key).run_id))


def write_dag(options: argparse.Namespace) -> None:
    from tfx_pipeline.orchestrators.airflow import write_dag

    program = [sys.executable, "-m", "ra_capnet_cli"]
    write_dag(_tasks(options, program), options.out, name=options.name, schedule=options.schedule)


def write_package(options: argparse.Namespace) -> None:
    from tfx_pipeline.orchestrators.kubeflow import write_package

    settings = {
        name: getattr(options, name) for name in ("name", "image", "volume", "secret", "gpus")
    }
    write_package(_tasks(options, ["ra-capnet"]), options.out, **settings)


def _tasks(options: argparse.Namespace, program: list[str]) -> dict[str, list[str]]:
    """The data need not be on this machine, so it is checked by each run's first task."""
    from tfx_pipeline.metadata import mysql_connection
    from tfx_pipeline.orchestrators.tasks import task_commands
    from tfx_pipeline.root import Root
    from tfx_pipeline.spec import check_sources

    check_sources(options.data, options.text, options.kb or options.relation)
    if not options.config or options.config.exists():
        config_from(options, options.preset)
    if options.metadata:
        mysql_connection(options.metadata)
    if options.ner and Path(options.ner).is_dir():
        options.ner = Path(options.ner)
    parser = argparse.ArgumentParser()
    add_run_options(parser)
    arguments = []
    for name, default in vars(parser.parse_args([])).items():
        flag, value = f"--{name.replace('_', '-')}", getattr(options, name)
        for each in value if isinstance(value, list) else [value] * (value != default):
            each = each.absolute() if isinstance(each, Path) else each
            arguments.append(flag if each is True else f"{flag}={each}")
    Root.at(options.root, options.name)
    root = [f"--root={options.root.absolute()}", f"--name={options.name}"]
    return task_commands(program, root, arguments, labels=bool(options.text))
