"""Values that occur nowhere else, so that each can be followed from an argument or an answer into an id."""

import itertools
import re

ACCOUNT = "210987654321"
REGION = "us-west-2"
# A marker in text, in a number, or in an address range.
MARKER = re.compile(r"zq\d{5}z|\b73\d{3}\b|\b10\.\d+\.\d+\.0\b")


class Markers:
    def __init__(self, start: int = 1) -> None:
        self.count = itertools.count(start)

    def text(self) -> str:
        return f"zq{next(self.count):05}z"

    def number(self) -> int:
        return 73000 + next(self.count) % 1000

    def cidr(self) -> str:
        high, low = divmod(next(self.count), 256)
        return f"10.{high}.{low}.0/24"

    def arn(self) -> str:
        return f"arn:aws:probe:{REGION}:{ACCOUNT}:kind/{self.text()}"


def markers_in(value: object) -> set[str]:
    return set(MARKER.findall(str(value)))
