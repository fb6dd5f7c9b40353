"""Names for the values that differ from run to run.

Each gets the name of the place where it first appeared, so a value that flows to the wrong place still shows.
"""

import json
import re
from typing import Any

# By the start of a resource's type, the attributes that its provider draws at random or from the clock.
RANDOM = {
    "terraform_data": "id",
    "null_resource": "id",
    "random_": "id|result|hex|dec|b64_.*|bcrypt_hash|base64",
    "tls_": "id|.*_pem.*|.*_openssh|.*_fingerprint_.*|validity_.*_time",
    "time_sleep": "id",
}
SHORTEST = 8


class Masks:
    def __init__(self, fixed: dict[str, str]) -> None:
        self.names = dict(fixed)

    def learn(self, state: Any, stage: int) -> None:
        for resource in state.get("resources", []):
            pattern = next((it for start, it in RANDOM.items() if resource["type"].startswith(start)), "")
            for instance in resource["instances"]:
                parts = [resource.get("module"), resource["name"], instance.get("index_key"), stage]
                place = re.sub(r"\W+", "_", "_".join(str(part) for part in parts if part is not None))
                if "deposed" in instance:
                    self.names.setdefault(instance["deposed"], f"DEPOSED_{place}")
                for name, value in instance.get("attributes", {}).items():
                    if isinstance(value, str) and re.fullmatch(pattern, name):
                        self.add(value, f"RANDOM_{place}_{name}")

    def add(self, value: str, name: str) -> None:
        # A plan prints a key line by line.
        for text in [value, json.dumps(value)[1:-1], *value.splitlines()]:
            if len(text) >= SHORTEST and not re.fullmatch("-----.*-----", text):
                self.names.setdefault(text, name)

    def apply(self, text: str) -> str:
        for value in sorted(self.names, key=len, reverse=True):
            text = text.replace(value, self.names[value])
        return text
