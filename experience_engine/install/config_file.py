"""Changes settings in `config.toml`, keeping the user's comments and layout."""

from __future__ import annotations

from collections.abc import Mapping

import tomlkit

from experience_engine.environment.home import Home
from experience_engine.environment.shipped import shipped
from experience_engine.hosts.base import FileEdit
from experience_engine.hosts.files import BOM, planned, read_settings


def plan_settings(home: Home, values: Mapping[str, object]) -> list[FileEdit]:
    """Plans to set these values. Call `load_settings` first, which explains a file that does not parse."""
    before = read_settings(home.config_file)
    text = shipped("config/config.toml").read_text("utf-8") if before is None else before
    document = tomlkit.parse(text.removeprefix(BOM))
    changed = {name: value for name, value in values.items() if document.get(name) != value}
    document.update(changed)
    return planned(home.config_file, before, tomlkit.dumps(document)) if changed else []
