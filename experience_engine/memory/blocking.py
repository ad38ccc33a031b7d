"""The way into the library's coroutines from synchronous code."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

T = TypeVar("T")


def blocking(work: Awaitable[T]) -> T:
    """Runs `work` to its end on the calling thread, which must not be running an event loop."""
    # Unlike asyncio.run, this leaves the thread's signal handlers and current loop as they are.
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        return runner.get_loop().run_until_complete(work)
