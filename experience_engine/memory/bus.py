"""Named events, delivered to coroutines, sent from an event loop or from any thread."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

Handler = Callable[..., Awaitable[object]]
Event = tuple[str, dict[str, Any]]
Feed = asyncio.Queue[Event]


class EventBus:
    def __init__(self) -> None:
        self._handlers: dict[str, list[Handler]] = {}
        self._feeds: dict[Feed, asyncio.AbstractEventLoop] = {}

    def on(self, name: str, handler: Handler) -> None:
        """Has each `emit` of `name` await `handler`, with the event's data as keyword arguments."""
        self._handlers.setdefault(name, []).append(handler)

    def off(self, name: str, handler: Handler) -> None:
        with suppress(ValueError):
            self._handlers.get(name, []).remove(handler)

    async def emit(self, name: str, /, **data: Any) -> None:
        """Tells the listeners, then awaits the handlers in order. A handler's error reaches the caller."""
        self.publish(name, **data)
        for handler in list(self._handlers.get(name, ())):
            await handler(**data)

    def publish(self, name: str, /, **data: Any) -> None:
        """Tells the listeners only. Safe from any thread, and never waits."""
        for feed, loop in self._feeds.copy().items():
            with suppress(RuntimeError):  # The listener's loop has closed.
                loop.call_soon_threadsafe(_offer, feed, (name, data))

    @contextmanager
    def listen(self, backlog: int = 256) -> Iterator[Feed]:
        """Gives a queue of every `(name, data)`, for the running loop. A slow reader loses the oldest."""
        feed: Feed = asyncio.Queue(backlog)
        self._feeds[feed] = asyncio.get_running_loop()
        try:
            yield feed
        finally:
            del self._feeds[feed]


def _offer(feed: Feed, event: Event) -> None:
    if feed.full():
        feed.get_nowait()
    feed.put_nowait(event)
