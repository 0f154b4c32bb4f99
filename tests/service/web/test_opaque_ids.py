from flask import Flask, url_for
from hypothesis import given
from hypothesis import strategies as st

from schemas.reading.cells import clean
from service.web.opaque_ids import OpaqueConverter, OpaquePathConverter, keep_encoded_slashes

PIECES = st.sampled_from(["/", "%2F", "%", "+", " ", "?", "#", "\n", ";", "of", "é"]) | st.characters(
    codec="utf-8"
)
IDS = st.lists(PIECES, min_size=1, max_size=6).map("".join).map(clean).filter(bool)

echo = Flask(__name__)
echo.url_map.converters.update(opaque=OpaqueConverter, opaque_path=OpaquePathConverter)
echo.wsgi_app = keep_encoded_slashes(echo.wsgi_app)
echo.add_url_rule("/<opaque_path:first>/of/<opaque:second>", "ids", lambda first, second: [first, second])


@given(first=IDS, second=IDS)
def test_any_stored_id_survives_the_trip_through_a_url(first, second):
    with echo.test_request_context():
        url = url_for("ids", first=first, second=second)
    assert echo.test_client().get(url).json == [first, second]
