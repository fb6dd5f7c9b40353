"""Takes one engine through the stages of a case, and records what it does."""

import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import normal
from .case import Stage
from .masks import Masks

TIMEOUT_SECONDS = 180
PLAN = "saved.plan"


@dataclass
class Record:
    """What was seen in one stage, by aspect, and where the engine failed."""

    aspects: dict[str, Any]
    failed: str | None = None


class Engine:
    def __init__(self, program: str, folder: Path, server_url: str) -> None:
        folder.mkdir(parents=True)
        self.program = program
        self.folder = folder
        self.state_file = folder / "terraform.tfstate"
        self.masks = Masks({str(folder): "FOLDER", server_url: "SERVER"})
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("TF_VAR_", "TF_LOG"))}
        self.env = {**inherited, "TF_VAR_server": server_url, "NO_PROXY": "127.0.0.1", "CHECKPOINT_DISABLE": "1"}
        self.initialized = False

    def run(self, stage: Stage, command: str, *args: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self.program, command, "-no-color", *args],
            cwd=self.folder,
            env={**self.env, **stage.env},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=TIMEOUT_SECONDS,
            check=False,
        )

    def output(self, stage: Stage, command: str, *args: str) -> str:
        """The output of a command that must succeed."""
        result = self.run(stage, command, *args)
        if result.returncode != 0:
            raise RuntimeError(f"{self.program} {command} {' '.join(args)} failed:\n{result.stderr}")
        return result.stdout

    def play(self, stage: Stage, number: int) -> Record:
        self.prepare(stage)
        record = self.initialize(stage)
        commands = [] if record else [self.command(stage, words) for words in stage.commands]
        record = record or self.plan(stage)
        record.aspects["commands"] = commands
        record.aspects["generated blocks"] = self.generated(stage)
        if not record.failed:
            self.apply(stage, record)
        state = self.state()
        self.masks.learn(state, number)
        record.aspects["state"] = normal.state(state)
        return record

    def prepare(self, stage: Stage) -> None:
        for name in stage.remove:
            (self.folder / name).unlink()
        for name, content in stage.files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content)
        for address in stage.taint:
            self.taint(address)
        self.initialized &= not (stage.files and stage.init)

    def taint(self, address: str) -> None:
        command = ["terraform", "taint", address]
        subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, check=True)

    def initialize(self, stage: Stage) -> Record | None:
        """A record only if init fails. Which command first meets a mistake is free to differ."""
        variables = [arg for arg in stage.args if arg.startswith(("-var=", "-var-file="))]
        if self.initialized or (result := self.run(stage, "init", "-input=false", *variables)).returncode == 0:
            self.initialized = True
            return None
        return Record({"plan exit code": result.returncode, "errors": normal.errors(result.stderr)}, "plan")

    def command(self, stage: Stage, words: list[str]) -> dict[str, Any]:
        result = self.run(stage, *words)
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
        result = self.run(stage, "plan", "-input=false", "-detailed-exitcode", f"-out={PLAN}", *stage.args)
        aspects: dict[str, Any] = {"plan exit code": result.returncode}
        if result.returncode not in {0, 2}:
            return Record({**aspects, "errors": normal.errors(result.stderr)}, "plan")
        destroys = "-destroy" in stage.args
        aspects["plan text"] = normal.plan_text(result.stdout, destroys)
        aspects["plan progress"] = [] if destroys else normal.plan_progress(result.stdout)
        aspects["plan warnings"] = normal.warnings(result.stdout)
        aspects["plan"] = normal.plan(normal.parse(self.output(stage, "show", "-json", PLAN)), destroys)
        return Record(aspects)

    def apply(self, stage: Stage, record: Record) -> None:
        result = self.run(stage, "apply", "-json", PLAN)
        stream = normal.events(result.stdout)
        record.aspects["apply exit code"] = result.returncode
        record.aspects["apply diagnostics"] = normal.stream_diagnostics(stream, record.aspects["plan warnings"])
        if stage.ordered:
            record.aspects["order"] = normal.writes(stream)
        record.aspects["apply events"] = normal.stream_events(stream)
        record.failed = "apply" if result.returncode else None

    def state(self) -> Any:
        text = self.state_file.read_text() if self.state_file.exists() else ""
        return normal.parse(text or "{}")

    def look(self, stage: Stage) -> dict[str, Any]:
        """What the commands that only read say of the state."""
        return {
            "show": "\n".join(filter(None, self.output(stage, "show").splitlines())),
            "show -json": normal.parse(self.output(stage, "show", "-json")),
            "output": self.output(stage, "output") if self.state().get("outputs") else "",
        }

    def take_over(self, stage: Stage, state: bytes) -> dict[str, Any]:
        """Plans on a state that the other engine wrote."""
        (self.folder / "other.tfstate").write_bytes(state)
        args = [arg for arg in stage.args if not arg.startswith("-replace")]
        result = self.run(stage, "plan", "-json", "-detailed-exitcode", "-state=other.tfstate", *args)
        stream = normal.events(result.stdout)
        told = [event for event in stream if event["type"] in {"planned_change", "change_summary", "outputs"}]
        return {"handover exit code": result.returncode, "handover events": normal.stream_events(told)}

    def masked(self, value: Any) -> str:
        if isinstance(value, str):
            return self.masks.apply(value)
        # Keys can hold random values, and so are masked before they are sorted.
        return "\n".join(normal.lines(json.loads(self.masks.apply(json.dumps(value, ensure_ascii=False)))))
