"""Runs many trials side by side on one provider, starts it again when one crashes it, and keeps what they saw."""

import itertools
import json
import random
import re
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .catalog import plain
from .fake import Fake, Session
from .markers import REGION
from .plugin import CrashError, Plugin, packed
from .schema import Schemas

Observation = dict[str, Any]
ATTEMPTS = 6
SETTINGS = {
    "region": REGION,
    "access_key": "probe",
    "secret_key": "probe",
    "max_retries": 1,
    "s3_use_path_style": True,
    "skip_metadata_api_check": "true",
}


class Bench:
    def __init__(self, program: Path, cache: Path) -> None:
        self.program, self.cache = program, cache
        self.fake = Fake()
        self.lock = threading.Lock()
        self.numbers = itertools.count()
        self.running: Plugin | None = None
        self.traces: dict[Plugin, str] = {}
        cache.mkdir(parents=True, exist_ok=True)
        file = cache / "schemas"
        if not file.exists():
            plugin = Plugin(program, self.fake.url)
            encoded = plugin.send("GetSchema", {}, 600)
            plugin.stop()
            assert encoded, "the provider gave no schemas"
            file.write_bytes(encoded)
        self.schemas = Schemas(file.read_bytes())

    def plugin(self) -> Plugin:
        with self.lock:
            if not self.running:
                self.running = Plugin(self.program, self.fake.url)
                # Older releases take no endpoint from the environment.
                services = self.schemas.provider.blocks["endpoints"].block.attributes
                endpoints = [dict.fromkeys(services, self.fake.url)] if not self.schemas.meta.attributes else []
                settings = packed(self.schemas.provider.filled(SETTINGS | {"endpoints": endpoints}))
                reply = self.running.call("Configure", {1: "1.15.0", 2: settings}, 300)
                assert not reply.problems and not reply.late, reply
            return self.running

    def stop(self, plugin: Plugin | None) -> None:
        with self.lock:
            if plugin and plugin is self.running:
                self.traces[plugin], self.running = plugin.stop(), None
                print(
                    "crash in", *re.findall(r"internal/service/(\w+\.\S+)\(", self.traces[plugin])[:3], file=sys.stderr
                )

    def enrol(self, session: Session) -> bytes:
        """The `provider_meta` that makes the requests of a call about a resource reach this session."""
        word = f"trial{next(self.numbers)}"
        self.fake.sessions[word] = session
        return packed(self.schemas.meta.filled({"user_agent": [word]}))

    @contextmanager
    def alone(self, session: Session) -> Iterator[Session]:
        """Gives a session every request. Lists and most data sources ignore `provider_meta`."""
        self.fake.sessions[""] = session
        try:
            yield session
        finally:
            del self.fake.sessions[""]

    def run(
        self, title: str, types: Iterable[str], trial: Callable[[Plugin, str, Observation], None], jobs: int
    ) -> dict[str, Observation]:
        """What `trial` saw of each type, now or in an earlier run. It fills in its observation as it goes."""
        file = self.cache / f"{title}.jsonl"
        seen = dict(map(json.loads, file.read_text().splitlines())) if file.exists() else {}
        todo = [name for name in types if name not in seen]
        print(f"{title}: {len(todo)} to try", file=sys.stderr)
        writing = threading.Lock()

        def record(name: str) -> None:
            line = json.dumps([name, self.attempt(name, trial)])
            with writing, file.open("a") as out:
                print(line, file=out)
            seen[name] = json.loads(line)[1]

        with ThreadPoolExecutor(jobs) as pool:
            list(pool.map(record, todo))
        return seen

    def attempt(self, name: str, trial: Callable[[Plugin, str, Observation], None]) -> Observation:
        for _ in range(ATTEMPTS):
            plugin = self.plugin()
            observation: Observation = {}
            try:
                trial(plugin, name, observation)
                return observation
            except CrashError:
                self.stop(plugin)
            # The trials that died together start again apart, so that a culprit does not take the same ones along.
            time.sleep(random.uniform(0, 2))
            if to_blame(name, self.traces[plugin]):
                return observation | {"crash": self.traces[plugin][:600]}
        return observation | {"crash": "unexplained"}


def to_blame(name: str, trace: str) -> bool:
    """Whether a panic passed through a function or a file that is named after the type."""
    frames = re.findall(r"internal/service/\w+\.(?:resource|dataSource|\(\*)(\w+)", trace)
    subjects = [re.sub(r"(Create|Read|Put|Update|Upsert|Import|Resource|DataSource)$", "", it) for it in frames]
    files = [it.removesuffix("_data_source") for it in re.findall(r"internal/service/\w+/(\w+)\.go", trace)]
    subjects = [plain(it) for it in subjects + files]
    if any(it and plain(name).endswith((it, it.removesuffix("s"))) for it in subjects):
        return True
    owner, _, kind = name.removeprefix("aws_").partition("_")
    return bool(kind) and f"internal/service/{owner}.{plain(kind)}" in trace.lower()
