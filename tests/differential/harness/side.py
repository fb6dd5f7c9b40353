"""One side of a comparison: takes an engine through the stages of a case, and records what it does."""

import json
import re
from dataclasses import dataclass
from typing import Any

from lab import state
from lab.engine import Engine

from . import normal
from .case import Stage
from .masks import Masks

PLAN = "saved.plan"


@dataclass
class Record:
    """What was seen in one stage, by aspect, and where the engine failed."""

    aspects: dict[str, Any]
    failed: str | None = None


class Side:
    def __init__(self, engine: Engine, server_url: str) -> None:
        engine.folder.mkdir(parents=True)
        self.engine = engine
        self.folder = engine.folder
        self.state_file = engine.folder / state.FILE
        self.masks = Masks({str(engine.folder): "FOLDER", server_url: "SERVER"})
        self.initialized = False

    def play(self, stage: Stage, number: int) -> Record:
        self.prepare(stage)
        record = self.initialize(stage)
        commands = [] if record else [self.command(stage, words) for words in stage.commands]
        record = record or self.plan(stage)
        record.aspects["commands"] = commands
        record.aspects["generated blocks"] = self.generated(stage)
        if not record.failed:
            self.apply(stage, record)
        stored = self.state()
        self.masks.learn(stored, number)
        record.aspects["state"] = normal.state(stored)
        return record

    def prepare(self, stage: Stage) -> None:
        for name in stage.remove:
            (self.folder / name).unlink()
        for name, content in stage.files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content)
        for address in stage.taint:
            Engine("terraform", self.folder, self.engine.env).output("taint", address)
        self.initialized &= not (stage.files and stage.init)

    def initialize(self, stage: Stage) -> Record | None:
        """A record only if init fails. Which command first meets a mistake is free to differ."""
        variables = [arg for arg in stage.args if arg.startswith(("-var=", "-var-file="))]
        if not self.initialized:
            result = self.engine.run("init", "-input=false", *variables, env=stage.env)
            if result.returncode:
                return Record({"plan exit code": result.returncode, "errors": normal.errors(result.stderr)}, "plan")
        self.initialized = True
        return None

    def command(self, stage: Stage, words: list[str]) -> dict[str, Any]:
        result = self.engine.run(*words, env=stage.env)
        return {
            "exit code": result.returncode,
            "errors": normal.errors(result.stderr),
            "warnings": normal.warnings(result.stdout),
            "progress": [] if result.returncode else normal.plan_progress(result.stdout),
            "state": normal.state(self.state()),
        }

    def generated(self, stage: Stage) -> list[str]:
        """The blocks in the file of -generate-config-out, which Terraform writes in no fixed order."""
        names = (arg.partition("=")[2] for arg in stage.args if arg.startswith("-generate-config-out="))
        text = "".join(path.read_text() for name in names if (path := self.folder / name).exists())
        return sorted(re.findall(r"^resource .*?^}", text, re.MULTILINE | re.DOTALL))

    def plan(self, stage: Stage) -> Record:
        words = ["plan", "-input=false", "-detailed-exitcode", f"-out={PLAN}", *stage.args]
        result = self.engine.run(*words, env=stage.env)
        aspects: dict[str, Any] = {"plan exit code": result.returncode}
        if result.returncode not in {0, 2}:
            return Record({**aspects, "errors": normal.errors(result.stderr)}, "plan")
        destroys = "-destroy" in stage.args
        aspects["plan text"] = normal.plan_text(result.stdout, destroys)
        aspects["plan progress"] = [] if destroys else normal.plan_progress(result.stdout)
        aspects["plan warnings"] = normal.warnings(result.stdout)
        aspects["plan"] = normal.plan(normal.parse(self.engine.output("show", "-json", PLAN, env=stage.env)), destroys)
        return Record(aspects)

    def apply(self, stage: Stage, record: Record) -> None:
        result = self.engine.run("apply", "-json", PLAN, env=stage.env)
        stream = normal.events(result.stdout)
        record.aspects["apply exit code"] = result.returncode
        record.aspects["apply diagnostics"] = normal.stream_diagnostics(stream, record.aspects["plan warnings"])
        if stage.ordered:
            record.aspects["order"] = normal.writes(stream)
        record.aspects["apply events"] = normal.stream_events(stream)
        record.failed = "apply" if result.returncode else None

    def state(self) -> Any:
        return normal.parse(state.text(self.folder))

    def look(self, stage: Stage) -> dict[str, Any]:
        """What the commands that only read say of the state."""
        return {
            "show": "\n".join(filter(None, self.engine.output("show", env=stage.env).splitlines())),
            "show -json": normal.parse(self.engine.output("show", "-json", env=stage.env)),
            "output": self.engine.output("output", env=stage.env) if self.state().get("outputs") else "",
        }

    def take_over(self, stage: Stage, other_state: bytes) -> dict[str, Any]:
        """Plans on a state that the other engine wrote."""
        (self.folder / "other.tfstate").write_bytes(other_state)
        args = [arg for arg in stage.args if not arg.startswith("-replace")]
        result = self.engine.run("plan", "-json", "-detailed-exitcode", "-state=other.tfstate", *args, env=stage.env)
        stream = normal.events(result.stdout)
        told = [event for event in stream if event["type"] in {"planned_change", "change_summary", "outputs"}]
        return {"handover exit code": result.returncode, "handover events": normal.stream_events(told)}

    def masked(self, value: Any) -> str:
        if isinstance(value, str):
            return self.masks.apply(value)
        # Keys can hold random values, and so are masked before they are sorted.
        return "\n".join(normal.lines(json.loads(self.masks.apply(json.dumps(value, ensure_ascii=False)))))
