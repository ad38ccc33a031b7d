"""Settings: `EXPERIENCE_*` variables, then `config.toml`, then these defaults."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BeforeValidator, Field, ValidationError
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, SettingsError

from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import Project
from experience_engine.core.host_names import HOST_NAMES
from experience_engine.environment.project_patterns import matches

if TYPE_CHECKING:
    HostName = str
else:
    HostName = Literal[HOST_NAMES]

_ANY_CASE = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
EmbedProvider = Literal["builtin", "ollama", "openai", "gemini", "voyageai", "siliconflow", "custom"]
BrainProvider = Literal[
    "none", "ollama", "openai", "gemini", "claude", "deepseek", "siliconflow", "custom", "command"
]


class Settings(BaseSettings):
    """`config/config.toml` explains each field to users."""

    model_config = SettingsConfigDict(env_prefix="EXPERIENCE_", env_ignore_empty=True, frozen=True)

    agents: list[Annotated[HostName, _ANY_CASE]] = []
    """The hosts whose transcripts the daemon follows; `setup` fills this in."""
    mcp_agents: list[Annotated[HostName, _ANY_CASE]] = []
    """The hosts whose briefing asks them to propose lessons through MCP; `setup --mcp` fills this in."""
    exclude: list[str] = []
    """Folders or git remotes, with `*` as a wildcard, that are never read."""
    guard: bool = True
    """Whether a trusted lesson may refuse a call once."""
    end_of_turn: Annotated[Literal["interactive", "always", "off"], _ANY_CASE] = "interactive"
    """In which sessions a turn may be sent back for a step that is owed."""
    strategies: list[str] = []
    """Extra steps for the evolver."""
    retention_days: int = Field(default=180, ge=1)
    """How long the ledger of advice is kept."""

    port: int = Field(default=8082, ge=0, le=65535)
    cors_origins: list[str] = []

    embed_provider: Annotated[EmbedProvider, _ANY_CASE] = "builtin"
    embed_model: str = ""
    embed_endpoint: str = ""
    embed_key: str = Field(default="", repr=False)
    brain_provider: Annotated[BrainProvider, _ANY_CASE] = "none"
    brain_model: str = ""
    brain_endpoint: str = ""
    brain_key: str = Field(default="", repr=False)
    brain_command: str = Field(default="", repr=False)
    brain_timeout: float = Field(default=300, gt=0, le=86_400)
    brain_daily_cap: int = Field(default=100, ge=0)
    brain_daily_tokens: int = Field(default=2_000_000, ge=0)
    ollama_url: str = "http://localhost:11434"

    database_url: str = Field(default="", repr=False)
    """A PostgreSQL database to share with a team, in place of the private SQLite file."""
    team_projects: list[str] = []
    """With `database_url`, the only projects that are learned. Patterns as in `exclude`."""
    qdrant_url: str = ""
    qdrant_key: str = Field(default="", repr=False)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings

    def allows(self, project: Project, folder: str = "") -> bool:
        """Tells whether anything about a project may be read or recorded."""
        names = [name for name in (project.id, project.root, folder) if name]
        return not self.excludes(names) and (not self.database_url or matches(self.team_projects, names))

    def excludes(self, names: Iterable[str]) -> bool:
        return bool(self.exclude) and matches(self.exclude, names)


def load_settings(file: Path) -> Settings:
    try:
        values = tomllib.loads(file.read_text("utf-8-sig")) if file.exists() else {}
        if port := os.environ.get("EXP_SERVER_PORT"):
            values["port"] = port
        return Settings(**values)
    except ValidationError as error:
        # The values are left out: one of them may be a key.
        faults = "; ".join(
            f"{'.'.join(map(str, e['loc']))}: {_fault(e['type'], e['msg'])}" for e in error.errors()
        )
        raise ExperienceError(
            f"Bad setting. {faults}. Correct it in {file} or its EXPERIENCE_ variable."
        ) from None
    except SettingsError as error:
        raise ExperienceError(
            f'Bad EXPERIENCE_ variable: {error}. Write a list as JSON: ["a", "b"]'
        ) from None
    except (OSError, ValueError, RecursionError) as error:
        raise ExperienceError(f"Cannot read {file}: {error}. It must be TOML, saved as UTF-8.") from None


def _fault(kind: str, message: str) -> str:
    return "no setting has this name" if kind == "extra_forbidden" else message
