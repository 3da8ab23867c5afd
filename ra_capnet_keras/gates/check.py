import msgspec


class Check(msgspec.Struct, frozen=True, omit_defaults=True):
    """One line of a run's report."""

    name: str
    passed: bool
    detail: str
    figures: dict[str, int | float] = {}
    advice: str = ""
    """What to do about a failure."""
    acceptable: bool = False
    """The failure may be a deliberate change, which an operator can accept."""

    @classmethod
    def of(
        cls,
        name: str,
        passed: bool,
        detail: str,
        *,
        advice: str,
        acceptable: bool = False,
        **figures: float,
    ) -> "Check":
        if passed:
            return cls(name, True, detail, figures)
        return cls(name, False, detail, figures, advice, acceptable)
