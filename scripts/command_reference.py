"""A hook for MkDocs, which fills the page of commands from the command line's own parser."""

import argparse
from typing import Any

from ra_capnet_cli.main import build_parser


def all_commands(parser: argparse.ArgumentParser) -> dict[str, argparse.ArgumentParser]:
    """By full name, such as "ra-capnet pipeline run"."""
    commands = {parser.prog: parser}
    for action in parser._actions:
        for command in action.choices.values() if isinstance(action.choices, dict) else ():
            commands |= all_commands(command)
    return commands


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    if page.file.src_uri != "commands.md":
        return markdown
    return markdown + "".join(
        f"\n## {name}\n\n```text\n{parser.format_help()}```\n"
        for name, parser in all_commands(build_parser()).items()
    )
