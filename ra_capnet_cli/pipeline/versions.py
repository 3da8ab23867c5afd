"""The commands that show and change what is served."""

import argparse
from typing import TYPE_CHECKING

from ra_capnet_cli.console import import_tensorflow, print_result
from ra_capnet_cli.options import Commands, add_json
from ra_capnet_cli.pipeline.runs import add_action

if TYPE_CHECKING:
    from tfx_pipeline import Root


def add_to(actions: Commands) -> None:
    add_json(add_action(actions, "status", "what is served, and how each version came about", show))

    accepting = add_action(actions, "accept", "accept what the last run was refused for", accept)
    accepting.add_argument("--run", dest="run_id", metavar="ID", help="only if it is this run")
    rolling = add_action(actions, "rollback", "serve an earlier version; hold pushes", roll_back)
    rolling.add_argument("--to", type=int, metavar="VERSION", help="by default, the one before")
    for parser in (accepting, rolling):
        parser.add_argument("--reason", default="", metavar="WHY", help="kept with the version")

    add_action(actions, "release", "end a rollback's hold on pushes", release)

    pruning = add_action(actions, "prune", "remove old versions and runs, but no baseline", prune)
    for what, kept in (("versions", 5), ("runs", 3)):
        text = f"how many of the newest ({kept})"
        pruning.add_argument(f"--keep-{what}", type=int, default=kept, metavar="N", help=text)
    pruning.add_argument("--dry-run", action="store_true", help="only list what would go")


def _root(options: argparse.Namespace) -> "Root":
    from tfx_pipeline import Root

    root = Root.existing(options.root, options.name)
    import_tensorflow(only_scoring=True)
    return root


def show(options: argparse.Namespace) -> None:
    root = _root(options)
    from tfx_pipeline.status import describe_status, status

    found = status(root)
    print_result(found if options.json else describe_status(root, found), as_json=options.json)


def accept(options: argparse.Namespace) -> None:
    root = _root(options)
    from tfx_pipeline.acceptance import accept

    version = accept(root, reason=options.reason, run_id=options.run_id)
    print(
        f"Accepted the model, and pushed it as version {version}."
        if version
        else "Accepted the data. The next run may train on it, or on data like it."
    )


def roll_back(options: argparse.Namespace) -> None:
    root = _root(options)
    from tfx_pipeline.releases import roll_back

    old, new = roll_back(root, options.to, reason=options.reason)
    print(f"Version {old} is served again, as version {new}.")
    print(f"Pushes are held until you run: {root.command('release')}")


def release(options: argparse.Namespace) -> None:
    root = _root(options)
    from tfx_pipeline.releases import release_hold

    print("Released. The next run may push." if release_hold(root) else "Nothing was held.")


def prune(options: argparse.Namespace) -> None:
    root = _root(options)
    from tfx_pipeline.pruning import prune

    kept = {"versions": options.keep_versions, "runs": options.keep_runs}
    for path in prune(root, dry_run=options.dry_run, **kept):
        print(path)
