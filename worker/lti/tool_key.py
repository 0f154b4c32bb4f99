"""The key with which a tenant's Peerlens proves itself to a platform."""

from functools import lru_cache
from hashlib import sha256
from typing import Any

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from jwt.algorithms import RSAAlgorithm

from worker.store.database import Store
from worker.store.lti import ToolKey
from worker.store.tenants import get_tenant, lock_tenant


def public_key_set(store: Store, tenant_id: str) -> dict[str, Any]:
    return {"keys": [_public_part(_private_key(store, tenant_id))]}


def sign(store: Store, tenant_id: str, claims: dict[str, Any]) -> str:
    key = _private_key(store, tenant_id)
    return jwt.encode(claims, key, "RS256", {"kid": _public_part(key)["kid"]})


def _public_part(key: jwt.PyJWK) -> dict[str, Any]:
    jwk = RSAAlgorithm.to_jwk(key.key.public_key(), as_dict=True)
    key_id = sha256(jwk["n"].encode()).hexdigest()[:16]
    return {"kty": "RSA", "n": jwk["n"], "e": jwk["e"], "kid": key_id, "alg": "RS256", "use": "sig"}


def _private_key(store: Store, tenant_id: str) -> jwt.PyJWK:
    """Made at its first use."""
    with store.reading() as session:
        stored = session.get(ToolKey, get_tenant(session, tenant_id).id)
    if stored is None:
        key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
        pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()
        with store.writing() as session:
            lock_tenant(session, tenant_id)
            stored = session.get(ToolKey, tenant_id) or ToolKey(
                tenant_id=tenant_id, private_key=store.vault.seal(pem)
            )
            session.add(stored)
    return _parse(store.vault.unseal(stored.private_key))


@lru_cache(maxsize=64)  # parsing checks the primes, which takes 50 ms
def _parse(pem: str) -> jwt.PyJWK:
    key = RSAAlgorithm(RSAAlgorithm.SHA256).prepare_key(pem)
    return jwt.PyJWK(RSAAlgorithm.to_jwk(key, as_dict=True), "RS256")
