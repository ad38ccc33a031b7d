"""How a memory has been rated, and the score that follows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass

UNRATED = 0.5


@dataclass
class Counters:
    helpful: int = 0
    harmful: int = 0
    neutral: int = 0

    @property
    def total(self) -> int:
        return self.helpful + self.harmful + self.neutral

    @property
    def harmful_share(self) -> float:
        return self.harmful / self.total if self.total else 0.0

    def score(self) -> float:
        """Rates from 0, always harmful, to 1, always helpful. Neutral ratings pull towards the middle."""
        return (1 + (self.helpful - self.harmful) / self.total) / 2 if self.total else UNRATED

    def to_dict(self) -> dict[str, int]:
        return asdict(self)

    @classmethod
    def from_dict(cls, data: Mapping[str, int]) -> Counters:
        return cls(data.get("helpful", 0), data.get("harmful", 0), data.get("neutral", 0))
