"""What a root keeps of gates' and operators' decisions. Later releases must read all of it."""

import datetime
import getpass
from pathlib import Path
from typing import ClassVar, Literal, Self

import msgspec

from ra_capnet_keras.data.files import open_output
from ra_capnet_keras.errors import InputError
from ra_capnet_keras.gates.check import Check
from ra_capnet_keras.gates.data import Profile

Figures = dict[str, int | float]


class _Stored(msgspec.Struct, frozen=True):
    FILE: ClassVar[str]

    def save(self, folder: str | Path) -> None:
        with open_output(Path(folder, self.FILE)) as file:
            file.write(msgspec.json.format(msgspec.json.encode(self)) + b"\n")

    @classmethod
    def load(cls, folder: str | Path) -> Self | None:
        path = Path(folder, cls.FILE)
        try:
            return msgspec.json.decode(path.read_bytes(), type=cls)
        except FileNotFoundError:
            return None
        except msgspec.MsgspecError as error:
            raise InputError(f"{path} is damaged: {error}") from error

    @classmethod
    def require(cls, folder: str | Path) -> Self:
        if (stored := cls.load(folder)) is None:
            raise InputError(f"{Path(folder, cls.FILE)} is missing")
        return stored


class Note(msgspec.Struct, frozen=True):
    """Who decided something, when and why."""

    by: str
    at: str
    reason: str

    @classmethod
    def now(cls, reason: str) -> Self:
        try:
            user = getpass.getuser()
        except OSError:  # A container's user may have no name.
            user = "unknown"
        return cls(user, datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"), reason)


class Release(_Stored, frozen=True):
    """How a version came to be served. It lies in the version's folder, and is pushed with it."""

    FILE = "release.json"

    run: str | None = None
    best: int | None = None
    """The best version since the last accepted change, unless that is this one."""
    recipe: str = ""
    """A digest of the data, settings and code."""
    ancestor: int | None = None
    """The version that gave its warm start."""
    overlap: float = 0.0
    """The overlap of the splits that has been accepted."""
    accepted: Note | None = None
    restores: int | None = None
    restored: Note | None = None

    @classmethod
    def of(cls, version: Path) -> Self:
        """A folder that was put there by hand, or pushed by 0.3.0, has none."""
        return cls.load(version) or cls()


class Verdict(_Stored, frozen=True):
    """What a gate found. Gate's includes DataGate's."""

    FILE = "verdict.json"

    outcome: Literal["blessed", "refused", "unchanged"]
    baseline_version: int | None
    checks: list[Check]
    best_version: int | None = None
    validation: Figures | None = None
    baseline_validation: Figures | None = None
    test: Figures | None = None
    profile: Profile | None = None
    release: Release = Release()
    """What the version's record will be, if it is pushed."""

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if not check.passed]


class Hold(_Stored, frozen=True):
    """While it exists, nothing is pushed."""

    FILE = "hold.json"

    note: Note


class AcceptedData(_Stored, frozen=True):
    """Takes the place of the served version's data in DataGate, until another version is served."""

    FILE = "accepted_data.json"

    over_version: int | None
    profile: Profile
    note: Note
