"""Play one scenario in a scratch folder."""

import json
import re
import shutil
import time
from contextlib import closing
from pathlib import Path

from .checks import differences
from .cloud import start
from .engine import Engine, Outcome
from .scenario import Scenario, Step


def play(scenario: Scenario, program: Path, scratch: Path, *, show: bool) -> str | None:
    """Return what differed in the first step that failed, or None."""
    folder = scratch / "work"
    _copy(scenario, folder)
    if show:
        print(f"# {scenario.about}", flush=True)
    with start(scenario.cloud) as cloud, closing(Engine(program, folder, cloud, show=show)) as engine:
        for number, step in enumerate([Step(run="init"), *scenario.steps]):
            time.sleep(step.wait)
            for call in step.given:
                cloud.given(call)
            cloud.inject([{key: v for key, v in fault.items() if key != "optional"} for fault in step.faults])
            cloud.events()
            outcome = engine.run(step, scratch / f"{number}.log") if step.run else Outcome()
            (scratch / f"{number}.events").write_text("".join(f"{json.dumps(e)}\n" for e in outcome.events))
            if found := list(differences(step, outcome, cloud, folder)):
                error = re.search(r"Error: .*", outcome.output)
                where = f"step {number}" if number else "init"
                return f"{where}: {'; '.join(found)}" + (f" [{error[0].strip()}]" if error else "")
    return None


def _copy(scenario: Scenario, folder: Path) -> None:
    """Copy the scenario, and its cloud's provider block if there is one, without their permissions."""
    files = {file.relative_to(scenario.folder): file for file in scenario.folder.rglob("*") if file.is_file()}
    provider = Path(__file__).parent / str(scenario.cloud) / "provider.tf"
    if provider.exists():
        files.setdefault(Path("provider.tf"), provider)
    for name, file in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / name)
