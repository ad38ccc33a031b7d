"""Matches a path against a trigger's glob."""

from __future__ import annotations

from fnmatch import fnmatchcase


def fits(path: str, glob: str) -> bool:
    """Tells whether the glob names the path. `*` crosses folders, and a folder means all that is under it."""
    if "*" in glob or "?" in glob:
        pattern = glob.replace("[", "[[]").replace("**/", "*")
        may_be_folder = "." not in glob.rpartition("/")[2]
        return fnmatchcase(path, pattern) or (may_be_folder and fnmatchcase(path, f"{pattern.rstrip('/')}/*"))
    return path == glob or path.startswith(glob.rstrip("/") + "/")
