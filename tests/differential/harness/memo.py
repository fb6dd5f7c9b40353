"""Remembers what Terraform did, so that a second run of generated cases costs only firma's time.

This is sound only for a command whose effect depends on nothing but the files of its folder.
"""

import hashlib
import pickle
from dataclasses import dataclass
from pathlib import Path

from lab.engine import Ended, Engine, Variables


@dataclass(frozen=True, kw_only=True)
class Remembered(Engine):
    memory: Path

    def files(self) -> dict[str, bytes]:
        paths = sorted(path for path in self.folder.rglob("*") if path.is_file())
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in paths}

    def run(self, *words: str, env: Variables | None = None, answer: str = "", status: int | None = None) -> Ended:
        before = self.files()
        entry = self.memory / hashlib.sha256(repr((words, env, answer, status, before)).encode()).hexdigest()
        if entry.exists():
            remembered: tuple[Ended, dict[str, bytes]] = pickle.loads(entry.read_bytes())
            result, written = remembered
            for name, content in written.items():
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / name).write_bytes(content)
            return result
        result = super().run(*words, env=env, answer=answer, status=status)
        written = {name: content for name, content in self.files().items() if before.get(name) != content}
        self.memory.mkdir(parents=True, exist_ok=True)
        partial = entry.with_suffix(".partial")
        partial.write_bytes(pickle.dumps((result, written)))
        partial.replace(entry)
        return result
