"""The mock Azure as the process of a world."""

from functools import partial

from rig.azure.api import Api
from rig.azure.proxy import Request

from .call import Answer, Call
from .serving import serve


def answer(api: Api, call: Call) -> Answer:
    reply = api.answer(Request.parse(call.method, call.target, call.headers, call.body))
    headers, body = reply.encode()
    return Answer(reply.status, list(headers.items()), body)


if __name__ == "__main__":
    serve(partial(answer, Api(wrote=lambda _: None, lags=lambda _: False)))
