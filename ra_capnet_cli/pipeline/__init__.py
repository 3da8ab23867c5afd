"""`ra-capnet pipeline` and its commands."""

from ra_capnet_cli.options import Commands, add_command
from ra_capnet_cli.pipeline import runs, tasks, versions


def add_to(commands: Commands) -> None:
    group = add_command(commands, "pipeline", "the TFX pipeline, and the versions that it pushes")
    actions = group.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (runs, versions, tasks):
        module.add_to(actions)
