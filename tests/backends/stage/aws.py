"""moto, behind a check of signatures, which botocore computes."""

import logging
import os
import re
from functools import cache
from typing import Any
from uuid import uuid4

import boto3
from botocore.auth import S3SigV4Auth, SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.config import Config
from botocore.credentials import Credentials
from moto.s3.models import s3_backends
from moto.server import ThreadedMotoServer

from .folder import Backend
from .front import Answer, Front, Request, forward

os.environ |= {"MOTO_EC2_LOAD_DEFAULT_AMIS": "false", "AWS_EC2_METADATA_DISABLED": "true"}
os.environ["MOTO_S3_CUSTOM_ENDPOINTS"] = "https://s3.test"
logging.getLogger("werkzeug").setLevel(logging.ERROR)


def secret_of(key: str) -> str:
    """A key that a test has made up has this secret."""
    return f"secret/of+{key}"


def error(status: int, code: str) -> Answer:
    return Answer(status, f"<Error><Code>{code}</Code><Message>injected</Message></Error>".encode())


def signer(request: Request) -> str | None:
    found = re.search(r"Credential=([^/]+)/", request.headers["Authorization"] or "")
    return found[1] if found else None


class Aws:
    def __init__(self) -> None:
        moto = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
        moto.start()
        _, self._port = moto.get_host_and_port()
        # The keys that STS has given out, with their secrets and the requests for them.
        self.sessions: dict[str, tuple[str, Request]] = {}
        self._clients: dict[str, Any] = {}
        self.front = Front(self._serve)
        self.client("dynamodb").create_table(
            TableName="locks",
            KeySchema=[{"AttributeName": "LockID", "KeyType": "HASH"}],
            AttributeDefinitions=[{"AttributeName": "LockID", "AttributeType": "S"}],
            BillingMode="PAY_PER_REQUEST",
        )

    def client(self, service: str) -> Any:
        if service not in self._clients:
            url, config = f"http://127.0.0.1:{self._port}", Config(proxies={})
            session = boto3.Session("testing", "testing", region_name="us-east-1")
            self._clients[service] = session.client(service, endpoint_url=url, config=config)
        return self._clients[service]

    def backend(self, **arguments: Any) -> Backend:
        bucket = f"bucket-{uuid4()}"
        self.client("s3").create_bucket(Bucket=bucket)
        usual = {
            "bucket": bucket,
            "key": "team a/état+1.tfstate",
            "region": "us-east-1",
            "endpoints": dict.fromkeys(["s3", "dynamodb", "sts", "iam", "sso"], self.front.url),
            "use_path_style": True,
            "max_retries": 1,
        }
        env = {"AWS_ACCESS_KEY_ID": "ENVIRONMENT", "AWS_SECRET_ACCESS_KEY": secret_of("ENVIRONMENT")}
        return Backend("s3", usual | arguments, self.front, env)

    def objects(self, backend: Backend) -> dict[str, bytes]:
        s3, bucket = self.client("s3"), backend.arguments["bucket"]
        keys = [each["Key"] for each in s3.list_objects_v2(Bucket=bucket).get("Contents", [])]
        return {key: s3.get_object(Bucket=bucket, Key=key)["Body"].read() for key in keys}

    def put(self, backend: Backend, key: str) -> None:
        """An empty object, made without a request."""
        s3_backends["123456789012"]["aws"].put_object(backend.arguments["bucket"], key, b"")

    def _serve(self, request: Request) -> Answer:
        if request.form.get("Action") != "AssumeRoleWithWebIdentity" and not self._is_signed(request):
            return error(403, "SignatureDoesNotMatch")
        answer = forward(request, self._port)
        if keys := dict(re.findall(r"<(AccessKeyId|SecretAccessKey)>([^<]+)<", answer.body.decode())):
            self.sessions[keys["AccessKeyId"]] = (keys["SecretAccessKey"], request)
        return answer

    def _is_signed(self, request: Request) -> bool:
        pattern = r"Credential=([^/]+)/\d+/([^/]+)/([^/]+)/aws4_request, ?SignedHeaders=([^,]+), ?Signature=(\w+)"
        if not (found := re.search(pattern, request.headers["Authorization"] or "")):
            return False
        key, region, service, names, signature = found.groups()
        if key in self.sessions and not request.headers["x-amz-security-token"]:
            return False
        headers = {name: request.headers[name] for name in names.split(";")}
        path = request.target.partition("?")[0]
        query = dict.fromkeys(re.findall(r"[?&]([^=&]+)=?(?=&|$)", request.target), "") | request.query
        signed = AWSRequest(request.method, f"http://{headers['host']}{path}", headers, request.body, query)
        signed.context["timestamp"] = request.headers["x-amz-date"]
        secret = self.sessions[key][0] if key in self.sessions else secret_of(key)
        auth = (S3SigV4Auth if service == "s3" else SigV4Auth)(Credentials(key, secret), service, region)
        text = auth.string_to_sign(signed, auth.canonical_request(signed))
        return bool(auth.signature(text, signed) == signature)


@cache
def aws() -> Aws:
    return Aws()
