import re
from html import unescape

from flask_smorest.spec.plugins import FlaskPlugin


def described(client):
    paths = client.get("/openapi.json").json["paths"]
    return {
        (method.upper(), path): item[method]
        for path, item in paths.items()
        for method in item.keys() - {"parameters"}
    }


def test_every_call_of_the_api_is_described_with_its_credential(app, client):
    operations = described(client)
    for rule in app.url_map.iter_rules():
        for method in rule.methods - {"HEAD"} if rule.rule.startswith("/v1/") else ():
            operation = operations[method, FlaskPlugin.flaskpath2openapi(rule.rule)]
            assert operation["summary"]
            assert "security" in operation


def test_the_page_shows_every_call_and_refers_to_no_other_site(client):
    page = client.get("/docs").text
    assert not [call for call in described(client) if " ".join(call) not in unescape(page)]
    targets = set(re.findall(r'(?:href|src)="([^"]*)"', page))
    anchors = {f"#{name}" for name in re.findall(r'id="([^"]*)"', page)}
    assert targets - anchors == {"openapi.json", "data:,"}
