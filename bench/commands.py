#!/usr/bin/env python3
"""Time each command side by side: commands.py SHAPE SIZE ENGINE... [--s3] [--json]

With --s3 the state is in a bucket of moto, behind a round trip of 50 ms, and a last apply lasts for
20 seconds. Each row then has its uploads. Needs Linux and the environment from lab/setup.
"""

import asyncio
import re
import sys
import tempfile
import threading
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))

from cost import Cost, measure, report
from fresh_moto import moto
from workload import SHAPES, write

from lab.engine import Engine, harmless_variables

ROUND_TRIP = 0.05
# The engines change this one object, and @ stands for its address.
SUBJECT = 'resource "terraform_data" "subject" {}\noutput "subject" {\n  value = terraform_data.subject.id\n}\n'
COMMANDS = {
    "init": "init",
    "validate": "validate",
    "fmt": "fmt -recursive",
    "graph": "graph",
    "plan": "plan -out=saved",
    "show-plan": "show saved",
    "plan-json": "show -json saved",
    "apply": "apply saved",
    "no-op": "plan -detailed-exitcode",
    "refresh": "apply -refresh-only -auto-approve",
    "show": "show",
    "show-json": "show -json",
    "output": "output -json",
    "list": "state list",
    "pull": "state pull",
    "taint": "taint @",
    "replace": "apply -auto-approve",
    "mv": "state mv @ @2",
    "rm": "state rm @2",
    "import": "import @ some-id",
    "destroy": "destroy -auto-approve",
}
BACKEND = """terraform {{
  backend "s3" {{
    bucket                      = "state"
    key                         = "bench"
    region                      = "us-east-1"
    access_key                  = "testing"
    secret_key                  = "testing"
    endpoints                   = {{ s3 = "{url}" }}
    use_path_style              = true
    use_lockfile                = true
    skip_credentials_validation = true
    skip_requesting_account_id  = true
    skip_metadata_api_check     = true
  }}
}}
"""
# Ten steps, one after another.
SLOW_STEP = """resource "terraform_data" "step{number}" {{
  input = {before}
  provisioner "local-exec" {{
    command = "sleep 2"
  }}
}}
"""


class Distance:
    """Passes bytes on to a port, half a round trip late in each direction."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.uploads: list[str] = []
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        answers, requests = await asyncio.open_connection("127.0.0.1", self.port)
        await asyncio.gather(self._carry(reader, requests), self._carry(answers, writer))

    async def _carry(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        under_way: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

        async def deliver() -> None:
            with closing(writer):
                while True:
                    due, chunk = await under_way.get()
                    await asyncio.sleep(due - time.monotonic())
                    if not chunk:
                        return
                    writer.write(chunk)

        delivering = asyncio.create_task(deliver())
        with suppress(ConnectionError):
            while chunk := await reader.read(1 << 20):
                self.uploads += [it.decode() for it in re.findall(rb"^PUT /state/([\w.]+)", chunk)]
                under_way.put_nowait((time.monotonic() + ROUND_TRIP / 2, chunk))
        under_way.put_nowait((time.monotonic() + ROUND_TRIP / 2, b""))
        await delivering

    def take_uploads(self) -> str:
        uploads, self.uploads = self.uploads, []
        return "".join(f" {uploads.count(it)}x{it}" for it in sorted(set(uploads)))


def run(shape: str, size: int, in_s3: bool, program: str) -> Iterator[tuple[str, Cost]]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        engine, distance = Engine(program, folder, harmless_variables()), None
        write(shape, size, folder)
        (folder / "subject.tf").write_text(SUBJECT)
        if in_s3:
            port = stack.enter_context(moto())
            urllib.request.urlopen(urllib.request.Request(f"http://127.0.0.1:{port}/state", method="PUT")).close()
            distance = Distance(port)
            (folder / "backend.tf").write_text(BACKEND.format(url=distance.url))
        for step, line in COMMANDS.items():
            cost = measure(engine, *line.replace("@", "terraform_data.subject").split())
            yield step + (distance.take_uploads() if distance else ""), cost
        if distance:
            befores = ["0", *(f"terraform_data.step{it}.id" for it in range(9))]
            steps = [SLOW_STEP.format(number=number, before=it) for number, it in enumerate(befores)]
            (folder / "main.tf").write_text("".join(steps))
            cost = measure(engine, "apply", "-auto-approve")
            yield "slow" + distance.take_uploads(), cost


if __name__ == "__main__":
    arguments = [argument for argument in sys.argv[1:] if argument not in ("--s3", "--json")]
    if len(arguments) < 3 or arguments[0] not in SHAPES:
        sys.exit(f"{__doc__}\nShapes: {', '.join(SHAPES)}")
    shape, size, *engines = arguments
    report(f"{shape} {size}", engines, partial(run, shape, int(size), "--s3" in sys.argv), "--json" in sys.argv)
