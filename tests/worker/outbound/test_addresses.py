from ipaddress import IPv6Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from worker.outbound.addresses import is_allowed, is_public

NOT_PUBLIC = "0.0.0.0 127.0.0.2 10.1.2.3 172.16.0.1 192.168.0.1 169.254.0.9 100.64.0.1 192.0.0.192 198.18.0.1"
NOT_PUBLIC += " 224.0.0.1 255.255.255.255 :: ::1 ::7f00:1 fe80::1%eth0 fd00::1 fec0::1 ff0e::1 2001::1"


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_special_addresses_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.215.14", "172.32.0.1", "2606:2800:21f::1"])
def test_ordinary_addresses_are_public(address):
    assert is_public(address)


@given(st.ip_addresses(v=4))
def test_an_ipv4_address_is_judged_alike_inside_ipv6(address):
    six_to_four = IPv6Address((0x2002 << 112) | (int(address) << 80))
    wrapped = [f"::ffff:{address}", f"64:ff9b::{address}", str(six_to_four)]
    assert {is_public(text) for text in wrapped} == {is_public(str(address))}


@pytest.mark.parametrize(
    ("host", "port", "allowed"),
    [
        ("lms.example", 8080, True),
        ("lms.example.", 443, True),
        ("sub.lms.example", 443, False),
        ("lms.example.org", 443, False),
        ("10.0.0.5", 8443, True),
        ("10.0.0.5", 22, False),
        ("fd00::1", 80, True),
    ],
)
def test_only_the_very_host_is_allowed(host, port, allowed):
    assert is_allowed(host, port, ["LMS.example", "10.0.0.5:8443", "[fd00::1]"]) is allowed
