"""A cloud in one thread, so that a fork is a copy of all of it. `world.World` is the other end."""

import gc
import os
import signal
import sys
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle

from .call import Answer, Call


def serve(answer: Callable[[Call], Answer]) -> None:
    """Answer each call on the channel of the command line. `None` asks for a fork, which serves the one sent next."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    channel = Connection(int(sys.argv[1]))
    while True:
        try:
            call = channel.recv()
        except (EOFError, ConnectionError):
            os._exit(0)
        if call is not None:
            channel.send(answer_or_crash(answer, call))
            continue
        other = Connection(recv_handle(channel))
        gc.freeze()  # A collection would touch, and so copy, every page.
        if os.fork() == 0:
            channel, other = other, channel
        other.close()


def answer_or_crash(answer: Callable[[Call], Answer], call: Call) -> Answer:
    try:
        return answer(call)
    except Exception:
        return Answer(500, [], traceback.format_exc(limit=-2).encode())
