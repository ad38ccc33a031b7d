"""How a memory has been rated, and the score that follows."""

from __future__ import annotations

from dataclasses import dataclass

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
        """From 0, always harmful, to 1, always helpful. Neutral ratings pull towards the middle."""
        return (1 + (self.helpful - self.harmful) / self.total) / 2 if self.total else UNRATED
