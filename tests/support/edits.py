"""Scripted steps that change a file."""

from tests.support.model import Tool


def file_steps(name, path):
    """Writes a file and then edits it, with the host's own tools."""
    if name == "codex":
        patches = (f"*** Add File: {path}\n+one", f"*** Update File: {path}\n@@\n-one\n+two")
        return [Tool("apply_patch", f"*** Begin Patch\n{patch}\n*** End Patch") for patch in patches]
    if name == "opencode":
        return [
            Tool("write", {"filePath": str(path), "content": "one"}),
            Tool("edit", {"filePath": str(path), "oldString": "one", "newString": "two"}),
        ]
    edit = {"file_path": str(path), "old_string": "one", "new_string": "two"}
    write = {"file_path": str(path), "content": "one"}
    if name == "gemini":
        return [Tool("write_file", write), Tool("replace", edit | {"instruction": "Count on"})]
    return [Tool("Write", write), Tool("Edit", edit)]
