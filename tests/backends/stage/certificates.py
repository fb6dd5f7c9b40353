"""An authority, and the one certificate that every server and client here shows."""

from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from .lab import SCRATCH

AUTHORITY, CERTIFICATE, KEY = (SCRATCH / name for name in ("authority.pem", "certificate.pem", "key.pem"))
PRIVATE = rsa.generate_private_key(65537, 2048)
_ISSUER = rsa.generate_private_key(65537, 2048)


def _issue(name: str, key: rsa.RSAPrivateKey, extension: x509.ExtensionType) -> bytes:
    now, day = datetime.now(UTC), timedelta(days=1)
    issuer, subject = (x509.Name.from_rfc4514_string(f"CN={each}") for each in ("authority", name))
    builder = x509.CertificateBuilder(
        issuer, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
    )
    return builder.add_extension(extension, critical=False).sign(_ISSUER, hashes.SHA256()).public_bytes(Encoding.PEM)


_HOSTS = ["*.blob.azure.test", "*.s3.test", "*.vault.azure.test", "cloudkms.googleapis.com"]
_NAMES = [x509.IPAddress(ip_address("127.0.0.1")), *map(x509.DNSName, _HOSTS)]
AUTHORITY.write_bytes(_issue("authority", _ISSUER, x509.BasicConstraints(ca=True, path_length=None)))
CERTIFICATE.write_bytes(_issue("server", PRIVATE, x509.SubjectAlternativeName(_NAMES)))
KEY.write_bytes(PRIVATE.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
