"""Strategies, joined by `>>` and `|`, over whatever flows through them."""

from __future__ import annotations

import asyncio
import copy
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Generic, Literal, TypeVar

from experience_engine.memory.errors import MemoryError

T = TypeVar("T")
Mode = Literal["sequential", "parallel"]
_OPERATORS = {"sequential": " >> ", "parallel": " | "}


class Strategy(ABC, Generic[T]):
    """Turns a `T` into a better `T`. Synchronous code calls `blocking(strategy.evolve(...))`."""

    name: str = "strategy"

    @abstractmethod
    async def evolve(self, items: T, *, context: dict[str, Any] | None = None) -> T: ...

    def unite(self, results: Sequence[T]) -> T:
        """Joins the results of `a | b`, by a's rule: lists are united by id, the later copy winning.

        A strategy over anything but a list of records overrides this.
        """
        lists: Any = results
        united: Any = list({item.id: item for result in lists for item in result}.values())
        return united  # type: ignore[no-any-return]

    def __rshift__(self, other: Strategy[T]) -> Pipeline[T]:
        return self._joined(other, "sequential")

    def __or__(self, other: Strategy[T]) -> Pipeline[T]:
        return self._joined(other, "parallel")

    def _joined(self, other: Strategy[T], mode: Mode) -> Pipeline[T]:
        if not isinstance(other, Strategy):
            raise TypeError(f"A strategy joins only another strategy, not {type(other).__name__}.")
        return Pipeline([*self._parts(mode), *other._parts(mode)], mode)

    def _parts(self, mode: Mode) -> list[Strategy[T]]:
        return [self]

    def __repr__(self) -> str:
        return f"{type(self).__name__}(name={self.name!r})"


class Step(Strategy[T]):
    """A plain function as a strategy, named after it."""

    def __init__(self, function: Callable[[T], T], name: str | None = None) -> None:
        self._function = function
        self.name = name or function.__name__

    async def evolve(self, items: T, *, context: dict[str, Any] | None = None) -> T:
        return self._function(items)


class Pipeline(Strategy[T]):
    """Several strategies as one.

    Sequential feeds each strategy's output to the next. Parallel gives all the same input.
    """

    def __init__(self, strategies: Sequence[Strategy[T]], mode: Mode = "sequential") -> None:
        if mode not in _OPERATORS:
            raise ValueError(f"The mode must be 'sequential' or 'parallel', not {mode!r}.")
        self._strategies = list(strategies)
        self._mode = mode
        self.name = f"({_OPERATORS[mode].join(strategy.name for strategy in strategies)})"

    @property
    def strategies(self) -> list[Strategy[T]]:
        return list(self._strategies)

    @property
    def mode(self) -> Mode:
        return self._mode

    async def evolve(self, items: T, *, context: dict[str, Any] | None = None) -> T:
        if self._mode == "parallel":
            branches = (strategy.evolve(copy.copy(items), context=context) for strategy in self._strategies)
            return self.unite(await asyncio.gather(*branches))
        for strategy in self._strategies:
            items = await strategy.evolve(items, context=context)
        return items

    def unite(self, results: Sequence[T]) -> T:
        return self._strategies[0].unite(results) if self._strategies else super().unite(results)

    def _parts(self, mode: Mode) -> list[Strategy[T]]:
        return self.strategies if mode == self._mode else [self]


def load_strategy(reference: str) -> Strategy[Any]:
    """Imports the strategy at `package.module:name`: an instance, or a class or function that makes one."""
    try:
        found = pkgutil.resolve_name(reference)
        strategy = found() if callable(found) and not isinstance(found, Strategy) else found
    except Exception as error:
        raise MemoryError(
            f"The strategy {reference!r} could not be loaded ({error}). "
            "Name it as package.module:name, and install its package beside Experience Engine."
        ) from error
    if not isinstance(strategy, Strategy):
        raise MemoryError(f"{reference!r} is not a strategy. Derive it from MemoryEvolutionStrategy.")
    return strategy
