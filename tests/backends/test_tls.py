"""Each kind of key that Terraform accepts in TLS, against OpenSSL."""

import ssl
import tempfile
import unittest
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
    load_pem_private_key,
)
from stage.certificates import NAMES, Digest, issue
from stage.folder import Backend, Folder
from stage.front import Answer, Front
from stage.lab import FIRMA, SCRATCH, TERRAFORM

P256, P384, P521 = ec.SECP256R1(), ec.SECP384R1(), ec.SECP521R1()
SHA256, SHA384, SHA512 = hashes.SHA256(), hashes.SHA384(), hashes.SHA512()
VERSIONS = ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3


@dataclass
class Chain:
    """An authority, and a certificate of its own with the private key, each in PEM."""

    authority: str
    certificate: str
    key: str


def chain(
    above: ec.EllipticCurve,
    digest: Digest,
    own: ec.EllipticCurve,
    form: PrivateFormat = PrivateFormat.PKCS8,
) -> Chain:
    issuer, key = ec.generate_private_key(above), ec.generate_private_key(own)
    return Chain(
        issue("authority", issuer, x509.BasicConstraints(ca=True, path_length=None), issuer, digest).decode(),
        issue("server", key, x509.SubjectAlternativeName(NAMES), issuer, digest).decode(),
        key.private_bytes(Encoding.PEM, form, NoEncryption()).decode(),
    )


class Keys(unittest.TestCase):
    def setUp(self) -> None:
        self.front = Front(lambda _: Answer(404))

    def show(self, shown: Chain, version: ssl.TLSVersion = VERSIONS[1]) -> Backend:
        """Has the server show this certificate. The result trusts its authority."""
        file = Path(tempfile.mkdtemp(dir=SCRATCH)) / "server.pem"
        file.write_text(shown.certificate + shown.key)
        self.front.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.front.tls.load_cert_chain(file)
        self.front.tls.minimum_version = self.front.tls.maximum_version = version
        address = f"https://{self.front.host}/state"
        return Backend("http", {"address": address, "client_ca_certificate_pem": shown.authority, "retry_max": 0})

    def test_an_authority_may_sign_with_any_curve_and_hash(self):
        for curve, digest in product([P256, P384, P521], [SHA256, SHA384, SHA512]):
            with self.subTest(curve=curve.name, digest=digest.name):
                backend = self.show(chain(curve, digest, P256))
                Folder(backend).run("init")
                namesake = backend.given(client_ca_certificate_pem=chain(curve, digest, P256).authority)
                self.assertIn("BadSignature", Folder(namesake).fail("init"))

    def test_a_server_may_have_nothing_but_p521(self):
        for version, engine in product(VERSIONS, [FIRMA, TERRAFORM]):
            with self.subTest(version=version, engine=engine):
                backend = self.show(chain(P521, SHA512, P521), version)
                self.front.tls.set_ecdh_curve("secp521r1")
                Folder(backend).run("init", engine)

    def demand(self, client: Chain, version: ssl.TLSVersion = VERSIONS[1]) -> Backend:
        backend = self.show(chain(P256, SHA256, P256), version)
        self.front.tls.load_verify_locations(cadata=client.authority)
        self.front.tls.verify_mode = ssl.CERT_REQUIRED
        return backend.given(client_certificate_pem=client.certificate, client_private_key_pem=client.key)

    def test_a_client_may_have_a_p521_key(self):
        for version, form in product(VERSIONS, [PrivateFormat.PKCS8, PrivateFormat.TraditionalOpenSSL]):
            with self.subTest(version=version, form=form):
                backend = self.demand(chain(P521, SHA512, P521, form), version)
                Folder(backend).run("init")
        mixed_up = backend.given(client_private_key_pem=chain(P521, SHA512, P521).key)
        self.assertIn("KeyMismatch", Folder(mixed_up).fail("init"))

    def test_a_client_may_have_a_certificate_of_version_1(self):
        client = chain(P256, SHA256, P256)
        client.authority = client.certificate = of_version_1(client.key)
        Folder(self.demand(client)).run("init")


def of_version_1(key: str) -> str:
    """A certificate that is signed by its own key."""
    private = load_pem_private_key(key.encode(), None)
    assert isinstance(private, ec.EllipticCurvePrivateKey)

    def tagged(tag: int, *parts: bytes) -> bytes:
        size = sum(map(len, parts))
        digits = size.to_bytes((size.bit_length() + 7) // 8)
        return bytes([tag, *([size] if size < 128 else [128 + len(digits), *digits])]) + b"".join(parts)

    algorithm = tagged(0x30, tagged(6, bytes.fromhex("2a8648ce3d040302")))  # ECDSA with SHA-256
    name = x509.Name.from_rfc4514_string("CN=client").public_bytes()
    dates = tagged(0x30, tagged(0x17, b"200101000000Z"), tagged(0x18, b"99991231235959Z"))
    public = private.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    body = tagged(0x30, tagged(2, b"\1"), algorithm, name, dates, name, public)
    signature = tagged(3, b"\0", private.sign(body, ec.ECDSA(SHA256)))
    return ssl.DER_cert_to_PEM_cert(tagged(0x30, body, algorithm, signature))
