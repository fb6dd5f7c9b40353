"""What Terraform did, kept until the corpus, a tool, or the code that records it changes."""

import hashlib
import os
import pickle
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

from .evidence import REFERENCE
from .workspace import Corpus

T = TypeVar("T")

NOT_RECORDING = ["main.py", "play.py", "twin.py", "*verdict.py", "*.pyc"]
"""These files cannot change a recording."""


class Cache:
    def __init__(self, corpus: Corpus) -> None:
        lab = Path(os.environ["FIRMA_LAB"])
        digest = hashlib.sha256(
            f"{corpus.version} {version('moto')} {(lab / 'bin' / REFERENCE).stat().st_size}".encode()
        )
        for source in [Path(__file__).parent, *corpus.cloud.sources, *corpus.folders]:
            for file in sorted(source.rglob("*")):
                if file.is_file() and not any(file.match(pattern) for pattern in NOT_RECORDING):
                    digest.update(str(file.relative_to(source.parent)).encode() + file.read_bytes())
        self._folder = lab / "sweep" / digest.hexdigest()[:16]
        self._folder.mkdir(parents=True, exist_ok=True)

    def recall(self, key: str, record: Callable[[], T]) -> T:
        file = self._folder / f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.pickle"
        if not file.exists():
            partial = file.with_suffix(f".{os.getpid()}")
            partial.write_bytes(pickle.dumps(record()))
            partial.replace(file)
        recalled: T = pickle.loads(file.read_bytes())
        return recalled
