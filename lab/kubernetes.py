"""The options for a Kubernetes API server on its own etcd, which has no controllers and no nodes."""

from pathlib import Path


def etcd_options(port: int, peer_port: int) -> list[str]:
    """Its data goes to `etcd` in its working directory."""
    clients, peers = (f"http://127.0.0.1:{each}" for each in (port, peer_port))
    options = {
        "data-dir": "etcd",
        "listen-client-urls": clients,
        "advertise-client-urls": clients,
        "listen-peer-urls": peers,
        "initial-advertise-peer-urls": peers,
        "initial-cluster": f"default={peers}",
    }
    return [f"--{name}={value}" for name, value in options.items()]


def api_options(port: int, etcd_port: int, certificate: str | Path, key: str | Path) -> list[str]:
    """Its users are those of `tokens.csv` in its working directory."""
    options = {
        "etcd-servers": f"http://127.0.0.1:{etcd_port}",
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "secure-port": port,
        "endpoint-reconciler-type": "none",
        "tls-cert-file": certificate,
        "tls-private-key-file": key,
        "service-account-key-file": key,
        "service-account-signing-key-file": key,
        "service-account-issuer": f"https://127.0.0.1:{port}",
        "service-cluster-ip-range": "10.96.0.0/24",
        "token-auth-file": "tokens.csv",
        "authorization-mode": "RBAC",
        "watch-cache": "false",
        # These two wait for a controller.
        "disable-admission-plugins": "ServiceAccount,StorageObjectInUseProtection",
        "enable-garbage-collector": "false",
    }
    return [f"--{name}={value}" for name, value in options.items()]
