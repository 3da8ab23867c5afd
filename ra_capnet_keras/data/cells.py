"""Keeping text as text in a spreadsheet."""

import re

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}+"
# Formulas, and what would be rewritten as a number, a date or a truth value: 007, 1E5, 3 May.
_MISREAD = re.compile(
    rf"\s*[=+\-@]|[\t\r]|(?:true|false)$"
    rf"|(?![1-9]\d{{0,10}}$)(?=\D*\d)(?:[-\d\s.,:/%$e()]|{_MONTH}|[ap]m)++$",
    re.IGNORECASE,
)


def to_cell(text: str) -> str:
    """With an apostrophe in front if a spreadsheet would take it for something else."""
    return f"'{text}" if _MISREAD.match(text.lstrip("'")) else text


def from_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _MISREAD.match(cell.lstrip("'")) else cell
