"""Learning string-to-string translators from examples."""

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any, Literal, final

__all__ = ["Error", "Model", "Note", "Rejected", "Scenario", "load"]

class Error(Exception):
    """A scenario, its data, a model or a store is at fault."""

class Rejected(Error):
    """The model has no translation for a line."""

class Note(UserWarning):
    """What the command would say on standard error."""

def load(model: str | PathLike[str]) -> Model:
    """Opens a `.translab` file, a machine file, a run's folder or `SCENARIO:RUN`."""

@final
class Model:
    """A trained model, or a machine from a file."""

    def translate(self, line: str) -> str:
        """The translation of one line. Raises `Rejected` if there is none."""

    def translate_all(self, lines: Iterable[str]) -> list[str | None]:
        """The translation of each line, on all cores; `None` for a line that is rejected."""

    def best(self, line: str, count: int = 1) -> list[tuple[str, float]]:
        """Up to `count` outputs with their costs, the translation first. Raises `Rejected` if there is none."""

    def notes(self, line: str) -> list[str]:
        """What to know before trusting a line's translation, such as its unknown letters, or why it is rejected."""

@final
class Scenario:
    """A scenario file or a built-in scenario, with the store that keeps its runs."""

    def __new__(
        cls, scenario: str | PathLike[str], *, store: str | PathLike[str] | None = None, set: Sequence[str] = ...
    ) -> Scenario: ...
    def runs(self) -> list[str]:
        """The ids of its runs."""

    def train(self) -> None:
        """Trains the runs that are not finished. Ctrl-C saves them, and raises `KeyboardInterrupt`."""

    def rows(
        self,
        per: Literal["run", "item", "length", "comparison", "task", "confusion", "feature"] | None = None,
        *,
        metric: str | None = None,
    ) -> list[dict[str, Any]]:
        """The rows of `translab report --format csv`, each as a dict. Without `per`, those of the summary."""

    def model(self, run: str) -> Model:
        """The model of a run that is done."""
