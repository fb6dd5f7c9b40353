"""Remembers what Terraform did, so that a second run of generated cases costs only firma's time.

This is sound only for a command whose effect depends on nothing but the files of its folder.
"""

import hashlib
import pickle
import subprocess
from pathlib import Path

from .case import Stage
from .engine import Engine


class Remembered(Engine):
    def __init__(self, program: str, folder: Path, server_url: str, memory: Path) -> None:
        super().__init__(program, folder, server_url)
        memory.mkdir(parents=True, exist_ok=True)
        self.memory = memory

    def files(self) -> dict[str, bytes]:
        paths = sorted(path for path in self.folder.rglob("*") if path.is_file())
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in paths}

    def run(self, stage: Stage, command: str, *args: str) -> subprocess.CompletedProcess[str]:
        before = self.files()
        entry = self.memory / hashlib.sha256(repr((command, args, stage.env, before)).encode()).hexdigest()
        if entry.exists():
            remembered: tuple[subprocess.CompletedProcess[str], dict[str, bytes]] = pickle.loads(entry.read_bytes())
            result, written = remembered
            for name, content in written.items():
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / name).write_bytes(content)
            return result
        result = super().run(stage, command, *args)
        written = {name: content for name, content in self.files().items() if before.get(name) != content}
        partial = entry.with_suffix(".partial")
        partial.write_bytes(pickle.dumps((result, written)))
        partial.replace(entry)
        return result
