def test_settings_are_saved_shown_and_cleared(tenant):
    defaults = {"scale": "1:7", "rubric": [{"id": "c1", "weight": 2.0}], "columns": {"author": ["Writer"]}}
    tenant.call("PUT", "/v1/tenant/defaults", 200, json=defaults)
    tenant.call("PUT", "/v1/tenant/retention", 200, json={"days": 30})
    shown = tenant.get("/v1/tenant")
    assert (shown["defaults"], shown["retention_days"], shown["has_callback_url"]) == (defaults, 30, True)
    assert tenant.call("PUT", "/v1/tenant/defaults", 200, json={}).json["defaults"] == {}
    assert tenant.call("PUT", "/v1/tenant/retention", 200, json={"days": None}).json["retention_days"] is None


def test_bad_settings_are_refused_by_name(tenant):
    assert (
        tenant.call("PUT", "/v1/tenant/defaults", 422, json={"scale": "7"}).json["errors"][0]["field"]
        == "scale"
    )
    for retention in ({}, {"days": 0}, {"days": 1.5}, {"days": True}):
        assert (
            tenant.call("PUT", "/v1/tenant/retention", 422, json=retention).json["errors"][0]["field"]
            == "days"
        )
