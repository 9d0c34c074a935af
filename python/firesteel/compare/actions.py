"""What a trial leaves behind: a line of JSON for each action, and its rows in an Arrow file."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

REFUSAL = "refusal.txt"
LOG = "actions.jsonl"


@dataclass
class Action:
    key: str  # the same in both trials: the job's calls that led to it, and a count
    place: str
    name: str
    seconds: float = 0.0
    error: str | None = None  # its condition
    message: str = ""
    columns: str | None = None
    rows: str | None = None  # the file's name
    is_sorted: bool = False
    is_shown: bool = False  # its one value is a table as text
    is_summary: bool = False  # of describe() or summary(), whose numbers are strings
    is_analysis: bool = False  # so it is of no interest unless it fails
    unchecked: str | None = None  # why its effect was not captured

    @property
    def has_numbers_as_text(self) -> bool:
        return self.is_shown or self.is_summary

    def save(self, folder: Path) -> None:
        with (folder / LOG).open("a", encoding="utf-8") as log:
            print(json.dumps(asdict(self)), file=log)


def load(folder: Path) -> dict[str, Action]:
    log = folder / LOG
    lines = log.read_text(encoding="utf-8").splitlines() if log.exists() else []
    return {action.key: action for action in (Action(**json.loads(line)) for line in lines)}
