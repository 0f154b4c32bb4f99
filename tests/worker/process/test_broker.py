import pytest

from tests.servers import RedisServer, free_port, localhost_certificate
from worker.process.broker import broker_is_up
from worker.settings import Settings


@pytest.fixture(scope="module")
def redis_over_tls(tmp_path_factory):
    certificate, key = localhost_certificate(tmp_path_factory.mktemp("tls"))
    port = free_port()
    tls = f"--tls-port {port} --tls-cert-file {certificate} --tls-key-file {key} --tls-auth-clients no"
    with RedisServer(*tls.split()):
        yield port, certificate


@pytest.mark.parametrize(
    ("host", "options", "is_up"),
    [
        ("localhost", "ssl_cert_reqs=CERT_REQUIRED&ssl_ca_certs={certificate}", True),
        ("localhost", "ssl_cert_reqs=required&ssl_ca_certs={certificate}", True),
        ("localhost", "ssl_ca_certs={certificate}", True),
        ("localhost", "ssl_cert_reqs=CERT_REQUIRED", False),
        ("localhost", "", False),
        ("127.0.0.1", "ssl_ca_certs={certificate}", False),
    ],
)
def test_redis_over_tls_is_up_only_with_a_trusted_certificate_for_its_name(
    redis_over_tls, host, options, is_up
):
    port, certificate = redis_over_tls
    url = f"rediss://{host}:{port}/0?{options.format(certificate=certificate)}"
    assert broker_is_up(Settings(redis_url=url)) is is_up
