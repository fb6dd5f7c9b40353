"""A fake AWS on loopback: moto behind a proxy that injects faults."""

import logging
import os
import threading
from contextlib import ExitStack, closing
from typing import Any, Self

import boto3
import jmespath
from botocore.config import Config
from botocore.exceptions import ClientError
from moto.moto_api._internal.models import moto_api_backend
from moto.server import ThreadedMotoServer

from ..scenario import Table
from .faults import build
from .proxy import Proxy

os.environ["MOTO_EC2_LOAD_DEFAULT_AMIS"] = "false"
logging.getLogger("werkzeug").setLevel(logging.ERROR)


class Cloud:
    def __enter__(self) -> Self:
        with ExitStack() as stack:
            moto = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
            moto.start()
            stack.callback(moto_api_backend.reset)
            stack.callback(moto.stop)
            _, self._port = moto.get_host_and_port()
            self._proxy = stack.enter_context(Proxy(self._port))
            threading.Thread(target=self._proxy.serve_forever, daemon=True).start()
            stack.callback(self._proxy.shutdown)
            endpoint = f"http://127.0.0.1:{self._proxy.server_port}"
            # A call to a service that provider.tf does not name ends at the proxy, not at the real host.
            self.env = {"TF_VAR_endpoint": endpoint, "HTTPS_PROXY": endpoint, "NO_PROXY": "127.0.0.1"}
            # moto loads a service on first use, which must not eat into a timed fault.
            self._call("ec2", "describe_vpcs")
            self._call("iam", "list_roles")
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def reset(self) -> None:
        """Empty the cloud, after any request that it is still answering."""
        with self._proxy.turn:
            moto_api_backend.reset()
        self.events()

    def inject(self, faults: list[Table]) -> None:
        self._proxy.faults = [build(fault) for fault in faults]

    def events(self) -> list[Table]:
        return [self._proxy.events.get() for _ in range(self._proxy.events.qsize())]

    def holds(self, query: Table) -> list[Any]:
        """Make a boto3 call, {service, call, args}, and pick from its result with the JMESPath `select`."""
        call = dict(query)
        select = call.pop("select")
        try:
            found = jmespath.search(select, self._call(**call))
        except ClientError as error:
            raise LookupError(error) from error
        return found if isinstance(found, list) else [] if found is None else [found]

    def given(self, call: Table) -> None:
        self._call(**call)

    def _call(self, service: str, call: str, args: Table | None = None) -> Any:
        client = boto3.client(
            service,
            endpoint_url=f"http://127.0.0.1:{self._port}",
            region_name="us-east-1",
            aws_access_key_id="testing",
            aws_secret_access_key="testing",
            config=Config(proxies={}),
        )
        with closing(client):
            return getattr(client, call)(**args or {})
