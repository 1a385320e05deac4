"""Count model calls, outcomes and rejections."""

from collections import Counter
from dataclasses import dataclass, field
from threading import Lock

from ...errors import KumihanError

_MAX_CONSECUTIVE_REFUSALS = 20  # per model

# For each task, its name and its fallback as shown in the summary.
_TASK_LABELS = {
    "document": ("Documents", "skipped"),
    "article": ("Articles", "skipped"),
    "title": ("Titles", "taken from the text"),
    "picture": ("Picture prompts", "taken from the text"),
    "drawing": ("Pictures", "drawn offline"),
    "supplied": ("Supplied pictures", "left out"),
    "caption": ("Short captions", "taken from the text"),
    "long_caption": ("Long captions", "taken from the text"),
    "invoice": ("Answers for invoices", "made offline"),
}


@dataclass
class ModelStatistics:
    """Thread-safe. The keys of `used` and `replaced` are task names, such as "title"."""

    calls: int = 0  # excludes cache hits
    used: Counter[str] = field(default_factory=Counter)
    replaced: Counter[str] = field(default_factory=Counter)
    faults: Counter[tuple[str, str]] = field(default_factory=Counter)  # rejected attempts by (task, reason)

    def __post_init__(self) -> None:
        self._lock = Lock()
        self._refusals: dict[str, tuple[int, str]] = {}
        self._responsive_models: set[str] = set()

    def record_call(self) -> None:
        with self._lock:
            self.calls += 1

    def record_outcome(self, task: str, *, used: bool) -> None:
        with self._lock:
            (self.used if used else self.replaced)[task] += 1

    def record_rejection(self, task: str, reason: str) -> None:
        with self._lock:
            self.faults[task, reason] += 1

    def record_skip(self, task: str, reason: str) -> None:
        self.record_rejection(task, reason)
        self.record_outcome(task, used=False)

    def record_response(self, model: str) -> None:
        with self._lock:
            self._responsive_models.add(model)
            self._refusals.pop(model, None)

    def record_refusal(self, model: str, task: str, message: str) -> None:
        """Raise after many consecutive refusals, which indicate a configuration error."""
        self.record_rejection(task, "refused by the model")
        with self._lock:
            count = self._refusals.get(model, (0, ""))[0] + 1
            self._refusals[model] = count, message
        if count >= _MAX_CONSECUTIVE_REFUSALS:
            raise KumihanError(f"{model}: {count} requests in a row failed: {message}")

    def check_refusals(self) -> None:
        """Raise if a model refused every request, in a run too short to reach the consecutive limit."""
        for model, (_, message) in self._refusals.items():
            if model not in self._responsive_models:
                raise KumihanError(f"{model}: every request failed: {message}")

    def format_summary(self) -> list[str]:
        lines = []
        for task, (name, fallback) in _TASK_LABELS.items():
            rejections = sorted((reason, count) for (key, reason), count in self.faults.items() if key == task)
            faults = ", ".join(f"{count:,} {reason}" for reason, count in rejections)
            counts = [(self.used[task], "used"), (self.replaced[task], fallback)]
            if outcomes := ", ".join(f"{count:,} {label}" for count, label in counts if count):
                lines.append(f"{name}: {outcomes}" + f" (rejected: {faults})" * bool(faults))
        return lines
