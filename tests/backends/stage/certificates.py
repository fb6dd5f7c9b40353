"""An authority, and the one certificate that every server and client here shows."""

from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from .lab import SCRATCH

AUTHORITY, CERTIFICATE, KEY = (SCRATCH / name for name in ("authority.pem", "certificate.pem", "key.pem"))
PRIVATE = rsa.generate_private_key(65537, 2048)
_ISSUER = rsa.generate_private_key(65537, 2048)
_SHA256 = hashes.SHA256()

Key = rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey
Digest = hashes.SHA256 | hashes.SHA384 | hashes.SHA512


def issue(name: str, key: Key, extension: x509.ExtensionType, signer: Key = _ISSUER, digest: Digest = _SHA256) -> bytes:
    now, day = datetime.now(UTC), timedelta(days=1)
    issuer, subject = (x509.Name.from_rfc4514_string(f"CN={each}") for each in ("authority", name))
    builder = x509.CertificateBuilder(
        issuer, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
    )
    return builder.add_extension(extension, critical=False).sign(signer, digest).public_bytes(Encoding.PEM)


_HOSTS = ["*.blob.azure.test", "*.s3.test", "*.vault.azure.test", "cloudkms.googleapis.com"]
NAMES = [x509.IPAddress(ip_address("127.0.0.1")), *map(x509.DNSName, _HOSTS)]
AUTHORITY.write_bytes(issue("authority", _ISSUER, x509.BasicConstraints(ca=True, path_length=None)))
CERTIFICATE.write_bytes(issue("server", PRIVATE, x509.SubjectAlternativeName(NAMES)))
KEY.write_bytes(PRIVATE.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
