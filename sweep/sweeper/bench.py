"""What all rounds of a sweep share: the empty cloud, the controls, each engine's starting points, and the cores."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from .cache import Cache
from .control import Control, Recording, record
from .evidence import REFERENCE
from .front import Front
from .scene import Scene
from .workspace import WIDE, Corpus, RigError, Workspace, Write, targets
from .world import World


class Bench:
    def __init__(self, corpus: Corpus, scratch: Path, timeout: float, jobs: int) -> None:
        self.corpus = corpus
        self.cache = Cache(corpus)
        self._scratch = scratch
        self._timeout = timeout
        self._jobs = threading.Semaphore(jobs)
        self._is_called_off = False
        self._cleanup = ExitStack()
        self._empty = self._cleanup.enter_context(closing(World.start(corpus.cloud.process)))
        self._bases: dict[str, Scene] = {}
        self._locks: dict[str, threading.Lock] = {}

    def control(self, write: Write) -> Control:
        control = Control(self.cache.recall(write, lambda: self._record(write)))
        control.warm_up(self._empty)
        return control

    def empty(self, engine: str) -> Scene:
        """An initialized folder, and a cloud with nothing in it. Rounds run in forks of it."""

        def make(folder: Path) -> Scene:
            front = Front(self.corpus.cloud, self._empty.copy(), folder / "calls.log")
            workspace = Workspace(folder / "work", engine, front.url, self._timeout, self.corpus.cloud)
            scene = self._cleanup.enter_context(closing(Scene(front, workspace)))
            workspace.initialize(self.corpus)
            return scene

        return self._base("empty", engine, make)

    def applied(self, engine: str) -> Scene:
        """The same, after the engine's calm apply of the first stage."""
        return self._derive("applied", engine, self.empty(engine), lambda it: it.apply("calm", WIDE))

    def start(self, engine: str, write: Write) -> Scene:
        """Where all writes of that kind are still to be made."""
        if write is Write.UPDATE:
            return self._derive("updating", engine, self.applied(engine), Workspace.begin_update)
        return self.empty(engine) if write is Write.CREATE else self.applied(engine)

    def ready_for(self, engine: str, control: Control, level: int) -> Scene:
        """Where the engine has calmly written all that this level waits for. Each level goes on from the last."""
        if level == 0:
            return self.start(engine, control.write)
        options = [*control.write.options, *targets(control.forerunners(control.levels()[level]))]
        below = self.ready_for(engine, control, level - 1)
        return self._derive(
            f"given-{control.write}-{level}", engine, below, lambda it: it.apply("given", WIDE, *options)
        )

    @contextmanager
    def fork(self, base: Scene, name: str, workspace: Workspace | None = None) -> Iterator[Scene]:
        """A copy of the base's cloud, with a copy of its workspace or of another. It counts as one job."""
        folder = self._scratch / name
        with self._jobs, closing(Scene.copy_of(base.front.live, workspace or base.workspace, folder)) as scene:
            if self._is_called_off:
                raise RigError("the sweep was interrupted")
            yield scene

    def pause(self, seconds: float) -> None:
        """In a fork, let another job run meanwhile."""
        self._jobs.release()
        try:
            time.sleep(seconds)
        finally:
            self._jobs.acquire()

    def call_off(self) -> None:
        """No further round starts."""
        self._is_called_off = True

    def close(self) -> None:
        self._cleanup.close()

    def _base(self, stage: str, engine: str, make: Callable[[Path], Scene]) -> Scene:
        name = f"{stage}-{'reference' if engine == REFERENCE else 'engine'}"
        with self._locks.setdefault(name, threading.Lock()):
            if name not in self._bases:
                self._bases[name] = make(self._scratch / name)
        return self._bases[name]

    def _derive(self, stage: str, engine: str, base: Scene, change: Callable[[Workspace], object]) -> Scene:
        """Many rounds wait for it, so it does not wait for a job."""

        def make(folder: Path) -> Scene:
            scene = self._cleanup.enter_context(closing(Scene.copy_of(base.front.live, base.workspace, folder)))
            change(scene.workspace)
            return scene

        return self._base(stage, engine, make)

    def _record(self, write: Write) -> Recording:
        with self.fork(self.start(REFERENCE, write), f"control-{write}") as scene:
            return record(scene, write)
