"""Data that arrives as a folder a day."""

import datetime
import logging
import re
from collections.abc import Callable
from pathlib import Path

from ra_capnet_keras.data.folders import data_files, find_splits, named_split
from ra_capnet_keras.data.reading import read_records
from ra_capnet_keras.errors import InputError

logger = logging.getLogger(__name__)


def splits_in_window(folder: Path, window: int | None) -> dict[str, list[Path]]:
    """The labelled files of the last days, with any `val.*` and `test.*` that lie beside the days.

    Without a `window`, a folder that has training files of its own is read as `find_splits` does.
    """
    beside = data_files(folder) if day_folders(folder) else []
    others = [path for path in beside if named_split(path) not in ("val", "test")]
    if window is None and (others or not day_folders(folder)):
        return find_splits(folder)
    if others:
        logger.warning("Reading only the days in %s, not %s", folder, others[0].name)

    def has_records(day: Path) -> bool:
        return any(next(read_records(path, labelled=False), None) for path in data_files(day))

    splits = {name: [p for p in beside if named_split(p) == name] for name in ("val", "test")}
    for day in last_days(folder, window, has_records):
        for name, paths in find_splits(day).items():
            splits.setdefault(name, []).extend(paths)
    return {name: paths for name, paths in splits.items() if paths}


def day_folders(folder: Path) -> list[Path]:
    """Those that are named like a date, the oldest first."""
    dated = (path for path in folder.glob("*") if re.fullmatch(r"\d+-\d+-\d+", path.name))
    return sorted(path for path in dated if path.is_dir())


def last_days(folder: Path, window: int | None, has_data: Callable[[Path], bool]) -> list[Path]:
    """The last `window` days, or all. An empty day does not count, so it shrinks nothing."""
    if window is not None and window < 1:
        raise InputError(f"the window must be at least 1 day, got {window}")
    for day in day_folders(folder):
        try:
            datetime.date.fromisoformat(day.name)
        except ValueError:
            raise InputError(f"{day}: not a date in the form YYYY-MM-DD") from None
    days: list[Path] = []
    for day in reversed(day_folders(folder)):
        if len(days) == window:
            break
        if has_data(day):
            days.insert(0, day)
        else:
            logger.warning("Passing over %s, which holds no data", day)
    if not days:
        raise InputError(f"{folder}: no folder named YYYY-MM-DD holds data")
    logger.info("Reading %d days, from %s to %s", len(days), days[0].name, days[-1].name)
    return days
