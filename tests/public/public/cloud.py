"""moto on loopback. Its port is fixed, since it shows in plans that are kept; the network is the run's own."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

PORT = 5000
ENDPOINT = f"http://127.0.0.1:{PORT}"
ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_EC2_METADATA_DISABLED": "true",
    "HTTPS_PROXY": ENDPOINT,
    "NO_PROXY": "127.0.0.1",
}


@contextmanager
def empty_cloud() -> Iterator[None]:
    """Its random ids start from the same seed each time, so that both engines read the same default VPC."""
    os.environ["MOTO_IAM_LOAD_MANAGED_POLICIES"] = "true"
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    # Imported here, since that takes seconds and validation has no use for it.
    from moto.moto_api._internal import mock_random
    from moto.moto_api._internal.models import moto_api_backend
    from moto.server import ThreadedMotoServer

    mock_random.seed(1)
    server = ThreadedMotoServer("127.0.0.1", port=PORT, verbose=False)
    server.start()
    try:
        yield
    finally:
        server.stop()
        moto_api_backend.reset()
