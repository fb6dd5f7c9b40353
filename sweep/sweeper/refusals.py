"""How a cloud says no, in each protocol. No wording is about the object that is being written."""

import json
import re
from dataclasses import dataclass
from enum import Enum, auto
from xml.sax.saxutils import escape

from .call import GENERATED, Answer, Call

REQUEST_ID = "00000000-0000-4000-8000-000000000000"
REST_XML_SERVICES = {"cloudfront", "route53"}
S3_CONTROL_PATH = "/v20180820/"
NAME = re.compile(r"[A-Za-z]\w*(?:-\w+)+")


class Protocol(Enum):
    EC2 = auto()
    QUERY = auto()
    JSON = auto()
    CBOR = auto()
    REST_JSON = auto()
    REST_XML = auto()
    S3 = auto()
    AZURE = auto()


@dataclass(frozen=True)
class Wording:
    kind: str
    status: int
    ec2_code: str
    xml_code: str
    code: str
    phrase: str
    """The part of the message that is the same for every call."""
    message: str = "{phrase}"


DENIED = Wording(
    "denied",
    403,
    "UnauthorizedOperation",
    "AccessDenied",
    "AccessDeniedException",
    "with an explicit deny in a service control policy",
    "User: arn:aws:iam::123456789012:user/ci is not authorized to perform this operation on resource: {name} {phrase}",
)
INVALID = Wording(
    "invalid",
    400,
    "InvalidParameterValue",
    "ValidationError",
    "ValidationException",
    "failed to satisfy constraint: Member must follow the naming rules of the organization",
    "1 validation error detected: Value '{name}' {phrase}",
)
MISSING_KEY = Wording(
    "missing",
    404,
    "InvalidKMSKey.NotFound",
    "KMS.NotFoundException",
    "NotFoundException",
    "Key 'arn:aws:kms:us-east-1:123456789012:key/0f0f0f0f-0000-4000-8000-0f0f0f0f0f0f' does not exist",
)
MISSING_SUBNET = Wording(
    "missing",
    404,
    "InvalidSubnetID.NotFound",
    "SubnetNotFound",
    "SubnetNotFound",
    "The subnet ID 'subnet-0f0f0f0f0f0f0f0f0' does not exist",
)
MISSING_IMAGE = Wording(
    "missing",
    404,
    "InvalidAMIID.NotFound",
    "NotFound",
    "ResourceNotFoundException",
    "Image 'ami-0f0f0f0f0f0f0f0f0' not found",
    "{phrase} while reading the settings of {name}",
)
WORDINGS = {"denied": [DENIED], "invalid": [INVALID], "missing": [MISSING_KEY, MISSING_SUBNET, MISSING_IMAGE]}


def protocol(call: Call) -> Protocol:
    if call.target.startswith("/subscriptions/"):
        return Protocol.AZURE
    if call.headers.get("smithy-protocol") == "rpc-v2-cbor":
        return Protocol.CBOR
    if "x-amz-target" in call.headers:
        return Protocol.JSON
    if call.service in REST_XML_SERVICES or call.target.startswith(S3_CONTROL_PATH):
        return Protocol.REST_XML
    if call.service == "s3":
        return Protocol.S3
    if call.action == call.method:
        return Protocol.REST_JSON
    return Protocol.EC2 if call.service == "ec2" else Protocol.QUERY


def refusal(call: Call, wording: Wording) -> Answer:
    """AWS repeats a name from the request in many messages, and so does this."""
    name = max((it for it in NAME.findall(call.text) if not GENERATED.search(it)), key=len, default="*")
    message = wording.message.format(phrase=wording.phrase, name=name)
    fields = {"__type": wording.code, "message": message}
    headers = [("x-amzn-requestid", REQUEST_ID)]
    if "x-amzn-query-mode" in call.headers:
        headers.append(("x-amzn-query-error", f"{wording.xml_code};Sender"))

    def answer(status: int, content_type: str, body: bytes, *more: tuple[str, str]) -> Answer:
        return Answer(status, [("content-type", content_type), *headers, *more], body)

    def xml(status: int, code: str, frame: str) -> Answer:
        error = f"<Error><Code>{code}</Code><Message>{escape(message)}</Message></Error>"
        return answer(status, "text/xml", frame.format(error).encode())

    match protocol(call):
        case Protocol.EC2:
            status = 400 if wording.status == 404 else wording.status
            return xml(status, wording.ec2_code, "<Response><Errors>{}</Errors></Response>")
        case Protocol.QUERY | Protocol.REST_XML:
            return xml(wording.status, wording.xml_code, "<ErrorResponse>{}</ErrorResponse>")
        case Protocol.S3:
            return xml(wording.status, wording.xml_code, "{}")
        case Protocol.JSON:
            return answer(400, call.headers.get("content-type", "application/json"), json.dumps(fields).encode())
        case Protocol.REST_JSON:
            body = json.dumps({"message": message}).encode()
            return answer(wording.status, "application/json", body, ("x-amzn-errortype", wording.code))
        case Protocol.AZURE:
            body = json.dumps({"error": {"code": wording.xml_code, "message": message}}).encode()
            return answer(wording.status, "application/json", body)
        case Protocol.CBOR:
            return answer(wording.status, "application/cbor", cbor(fields), ("smithy-protocol", "rpc-v2-cbor"))


def cbor(fields: dict[str, str]) -> bytes:
    """A small map of texts, each with a length of two bytes (RFC 8949, section 3)."""
    texts = (text.encode() for pair in fields.items() for text in pair)
    return bytes([0xA0 + len(fields)]) + b"".join(b"\x79" + len(text).to_bytes(2, "big") + text for text in texts)
