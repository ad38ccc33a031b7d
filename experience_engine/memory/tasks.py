"""Work that waits for a model: queued, run in order, and allowed to fail."""

from __future__ import annotations

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Generic, TypeVar


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


class TaskStatus(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    COMPLETED = "completed"
    FAILED = "failed"


@dataclass(kw_only=True)
class Task:
    """A piece of queued work. Derive from it to add what the work is about."""

    task_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    status: TaskStatus = TaskStatus.PENDING
    result: str | None = None
    error: str | None = None
    created_at: str = field(default_factory=timestamp)
    completed_at: str | None = None

    def start(self) -> None:
        self.status = TaskStatus.RUNNING

    def complete(self, result: str) -> None:
        self.status, self.result, self.error = TaskStatus.COMPLETED, result, None
        self.completed_at = timestamp()

    def fail(self, error: str) -> None:
        self.status, self.error = TaskStatus.FAILED, error
        self.completed_at = timestamp()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Starts the task. An exception fails it and goes no further; an interruption requeues it."""
        self.start()
        try:
            yield
        except Exception as error:
            self.fail(str(error) or type(error).__name__)
        except BaseException:
            self.status = TaskStatus.PENDING
            raise


T = TypeVar("T", bound=Task)


class TaskQueue(Generic[T]):
    """Tasks in the order of their arrival. One thread may add while another works."""

    def __init__(self) -> None:
        self._tasks: dict[str, T] = {}

    def add_task(self, task: T) -> T:
        """Queues the task, unless its id is known: then the earlier one stands, and is returned."""
        return self._tasks.setdefault(task.task_id, task)

    def get_task(self, task_id: str) -> T | None:
        return self._tasks.get(task_id)

    def list_tasks(self, *, status: TaskStatus | None = None) -> list[T]:
        return [task for task in list(self._tasks.values()) if status in (None, task.status)]

    def remove_task(self, task_id: str) -> None:
        self._tasks.pop(task_id, None)
