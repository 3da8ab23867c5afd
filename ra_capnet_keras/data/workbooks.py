"""The sheets of XLSX and ODS files."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ra_capnet_keras.data.files import check_expansion, open_input
from ra_capnet_keras.errors import InputError

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_CELLS = 50_000_000

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]+)(\d{1,18})["'][^<>/]*>""")


def read_sheets(path: Path) -> Iterator[list[list[Any]]]:
    """Each one's rows of values, from the first row on."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with open_input(path) as file:
            if zipfile.is_zipfile(file):
                _check_size(path, zipfile.ZipFile(file))
            file.seek(0)
            workbook = CalamineWorkbook.from_filelike(file)
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            yield sheet.to_python(skip_empty_area=False)
    # zipfile raises the last two for a damaged entry's flags and name.
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, UnicodeError) as error:
        raise InputError(f"{path}: cannot be read as a workbook: {error}") from error


def _check_size(path: Path, archive: zipfile.ZipFile) -> None:
    """A sheet is read as a full rectangle, so one stray cell far away would take gigabytes."""
    check_expansion(path, path.stat().st_size, sum(part.file_size for part in archive.infolist()))
    for name in (name for name in archive.namelist() if "worksheets/" in name):
        cells = _FILLED_CELL.findall(archive.read(name)) or [(b"A", b"1")]
        column = max({column for column, _ in cells}, key=lambda each: (len(each), each))
        row = max(int(row) for _, row in cells)
        columns = sum(26**i * (letter - ord("@")) for i, letter in enumerate(column[::-1][:9]))
        if row * columns > MAX_CELLS:
            raise InputError(
                f"{path}: a sheet reaches to column {column.decode():.9} and row {row}, which is "
                f"over {MAX_CELLS:,} cells; delete what lies far from the table"
            )
