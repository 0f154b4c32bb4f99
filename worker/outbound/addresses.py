"""Which URLs and addresses a request may go to."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

import requests

from schemas.errors import InputError

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")  # older Pythons count most of it as global


def check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        requests.Request("GET", url).prepare()
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InputError(
            "This is not a web address.", fix="Write it as https://HOST/PATH.", code="invalid_url"
        )


def is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        nat64 = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or nat64:
            return is_public(str(inner))
        return address in _GLOBAL_UNICAST and address.is_global
    return address.is_global and not address.is_multicast and address not in _PROTOCOL_ASSIGNMENTS


def is_allowed(host: str, port: int, allowed_hosts: Iterable[str]) -> bool:
    """Entries are HOST, for any port, or HOST:PORT."""
    name = host.lower().rstrip(".").strip("[]")
    name = f"[{name}]" if ":" in name else name
    return any(entry.lower() in (name, f"{name}:{port}") for entry in allowed_hosts)
