"""Extras are installed when the settings call for them, by a real pip from a folder of wheels."""

import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import pytest

from experience_engine.environment.extras import MODULES
from experience_engine.install.extras import needed_extras
from experience_engine.settings import Settings
from tests.support.isolation import REPOSITORY

INSTALL = """
from experience_engine.install.extras import install_missing_extras
from experience_engine.settings import Settings
install_missing_extras(Settings(brain_provider="claude"), print)
import anthropic
"""


@pytest.mark.parametrize(
    ("settings", "extras"),
    [
        ({}, []),
        ({"brain_provider": "ollama"}, []),
        ({"brain_provider": "claude", "embed_provider": "voyageai"}, ["anthropic", "openai"]),
        ({"database_url": "postgresql://localhost/team"}, ["postgres"]),
    ],
)
def test_only_what_is_chosen_is_needed(settings, extras):
    assert needed_extras(Settings(**settings)) == extras


def test_every_extra_is_known_and_kept_by_an_upgrade():
    declared = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert set(MODULES) == set(declared) - {"test", "lint"}
    script = (REPOSITORY / "setup.sh").read_text()
    assert all(f"{extra}:{module.replace('.', '/')}" in script for extra, module in MODULES.items())


def environment_without_anthropic(folder):
    """Makes an environment that links to this one's packages, and returns its Python."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    [packages] = folder.glob("lib/*/site-packages")
    for entry in Path(distribution("pydantic").locate_file("")).iterdir():
        if not entry.name.startswith("anthropic") and entry.suffix != ".pth":
            (packages / entry.name).symlink_to(entry)
    (packages / "checkout.pth").write_text(str(REPOSITORY))
    return folder / "bin" / "python"


def write_wheel(folder):
    with zipfile.ZipFile(folder / "anthropic-99-py3-none-any.whl", "w") as wheel:
        wheel.writestr("anthropic/__init__.py", "")
        wheel.writestr(
            "anthropic-99.dist-info/METADATA", "Metadata-Version: 2.1\nName: anthropic\nVersion: 99\n"
        )
        wheel.writestr("anthropic-99.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("anthropic-99.dist-info/RECORD", "")


def test_a_missing_extra_is_installed_once_and_a_failure_gives_the_command(env, tmp_path):
    python = environment_without_anthropic(tmp_path / "venv")
    offline = env | {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path)}

    def install():
        return subprocess.run([python, "-c", INSTALL], env=offline, capture_output=True, text=True)

    failed = install()
    assert "could not be installed" in failed.stderr
    assert "install 'anthropic>=" in failed.stderr
    write_wheel(tmp_path)
    done = install()
    assert (done.returncode, done.stdout) == (
        0,
        "Installing the `anthropic` extra, which these settings need.\n",
    )
    assert install().stdout == ""
