"""A reader whom an LMS signs in."""

from urllib.parse import urlsplit

import jwt

from tests.service.lti.fake_platform import TEACHER, sign
from tests.service.workspace.reader import Reader, words_of


class Visit(Reader):
    def __init__(self, app, platform, user=TEACHER, course="5"):
        super().__init__(app)
        self.platform, self.user, self.course = platform, user, course

    def begin(self, **changes):
        """The form that the platform posts, with claims changed (None removes one) and signed again."""
        url = self.platform.login_url(self.user, self.course)
        while not url.startswith(self.platform.url):
            reply = self.client.get(url)
            assert reply.status_code == 303, words_of(reply.text)
            url = reply.location
        with self.platform.app.test_request_context(f"/auth?{urlsplit(url).query}"):
            form = self.platform.launch_form()
        if changes:
            claims = jwt.decode(form["id_token"], options={"verify_signature": False}) | changes
            form["id_token"] = sign({name: value for name, value in claims.items() if value is not None})
        return form

    def finish(self, form):
        return self.client.post(form["launch_url"], data=form)

    def launch(self, **changes):
        reply = self.finish(self.begin(**changes))
        assert reply.status_code == 303, words_of(reply.text)
        self.home, self.key = reply.location, reply.location.rpartition("/")[2]
        return self.open()
