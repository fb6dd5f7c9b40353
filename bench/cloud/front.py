"""What stands in front of moto: a round trip, rate limits, and a memory of moto's answers."""

import asyncio
import json
import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection
from urllib.parse import parse_qsl

# A status, a content type and a body.
Answer = tuple[int, str, str]

# The size of a token bucket, and its refill in a second. Each action has a bucket of its own. EC2's reads and
# SSM's two limits of 3 are AWS's published quotas, and the rest are estimates.
LIMITS = {
    "ec2 read": (100, 20),
    "ec2 write": (50, 5),
    "iam read": (40, 20),
    "iam write": (20, 10),
    "logs read": (30, 30),
    "logs write": (10, 10),
    "logs DescribeLogGroups": (10, 10),
    "ssm read": (40, 40),
    "ssm write": (3, 3),
    "ssm DescribeParameters": (3, 3),
    "sts read": (600, 600),
}
# The one request by which each of the estate's objects is made.
CREATES = re.compile(r"Create(?!Tags)|Authorize|Associate|AttachRolePolicy|PutParameter|PutRolePolicy")
ERROR = "<Error><Code>{}</Code><Message>Rate exceeded</Message></Error>"
THROTTLED = {
    "ec2": (503, "text/xml", f"<Response><Errors>{ERROR.format('RequestLimitExceeded')}</Errors></Response>"),
    "iam": (400, "text/xml", f"<ErrorResponse>{ERROR.format('Throttling')}</ErrorResponse>"),
}
THROTTLED_JSON = (400, "application/x-amz-json-1.1", '{"__type":"ThrottlingException","message":"Rate exceeded"}')
REFUSED = (403, "text/plain", "not recorded")


@dataclass
class Period:
    """One command's conditions, and what it has asked for."""

    round_trip: float = 0
    create_time: float = 0
    limited: bool = False
    calls: Counter[str] = field(default_factory=Counter)
    throttled: Counter[str] = field(default_factory=Counter)
    unanswered: Counter[str] = field(default_factory=Counter)
    writes: Counter[str] = field(default_factory=Counter)
    buckets: dict[str, tuple[float, float]] = field(default_factory=dict)

    def admits(self, call: str, kind: str) -> bool:
        size, refill = LIMITS.get(call) or LIMITS[kind]
        now = time.monotonic()
        tokens, then = self.buckets.get(call, (size, now))
        tokens = min(size, tokens + (now - then) * refill)
        self.buckets[call] = (tokens - (tokens >= 1), now)
        return tokens >= 1


class Front:
    """An answer holds until the next write to its service. With no moto, only `answers` can be given."""

    def __init__(self) -> None:
        self.answers: dict[str, Answer] = {}
        self.moto_port: int | None = None
        self.period = Period()
        self._moto_turn = ThreadPoolExecutor(1)
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=1024))
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        threading.Thread(target=loop.run_forever, daemon=True).start()

    def wake_moto(self) -> None:
        """moto loads a service on first use, which must not count against an engine."""
        for service in {it.split()[0] for it in LIMITS}:
            scope = f"AWS4-HMAC-SHA256 Credential=testing/20200101/us-east-1/{service}/aws4_request"
            self._ask_moto({"authorization": scope}, "")

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                _, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
                headers = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
                body = await reader.readexactly(int(headers.get("content-length", 0)))
                due = time.monotonic() + self.period.round_trip
                status, kind, text = await self._answer(headers, body.decode())
                await asyncio.sleep(due - time.monotonic())
                content = text.encode()
                head = f"HTTP/1.1 {status} -\r\nContent-Type: {kind}\r\nContent-Length: {len(content)}\r\n\r\n"
                writer.write(head.encode() + content)

    async def _answer(self, headers: dict[str, str], body: str) -> Answer:
        period = self.period
        if not (scope := re.search(r"/(\w+)/aws4_request", headers.get("authorization", ""))):
            period.unanswered["a call that is meant for another host"] += 1
            return REFUSED
        service, target = scope[1], headers.get("x-amz-target")
        arguments = json.loads(body) if target else dict(parse_qsl(body))
        action = target.split(".")[-1] if target else arguments["Action"]
        call, is_read = f"{service} {action}", action.startswith(("Describe", "Get", "List"))
        period.calls[call] += 1
        if period.limited and not period.admits(call, f"{service} {'read' if is_read else 'write'}"):
            period.throttled[call] += 1
            return THROTTLED.get(service, THROTTLED_JSON)

        key = f"{call} {period.writes[service]} {json.dumps(arguments, sort_keys=True)}"
        if self.moto_port and not (is_read and key in self.answers):
            self.answers[key] = await asyncio.wrap_future(self._moto_turn.submit(self._ask_moto, headers, body))
        period.writes[service] += not is_read
        if CREATES.match(action):
            await asyncio.sleep(period.create_time)
        if key not in self.answers:
            period.unanswered[call] += 1
        return self.answers.get(key, REFUSED)

    def _ask_moto(self, headers: dict[str, str], body: str) -> Answer:
        with closing(HTTPConnection("127.0.0.1", self.moto_port)) as moto:
            moto.request("POST", "/", body.encode(), headers)
            response = moto.getresponse()
            return response.status, response.getheader("Content-Type", "text/xml"), response.read().decode()
