"""A person at a browser, played by Flask's test client."""

import html
import re
from urllib.parse import urlsplit

import jwt

from tests.service.lti.fake_platform import TEACHER, sign


def fields_of(page):
    """The values that a page's forms would send untouched."""
    inputs = re.findall(r'<input (?![^>]*type="checkbox")[^>]*?name="([^"]+)"[^>]*? value="([^"]*)"', page)
    return {html.unescape(name): html.unescape(value) for name, value in inputs}


def link_to(page, text):
    return html.unescape(re.search(rf'href="([^"]+)"[^>]*>{re.escape(text)}<', page)[1])


def words_of(page):
    return " ".join(html.unescape(re.sub(r"<style.*?</script>|<[^>]+>", " ", page, flags=re.S)).split())


class Visit:
    def __init__(self, app, platform, user=TEACHER, course="5"):
        self.client, self.platform, self.user, self.course = app.test_client(), platform, user, course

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
        self.home, self.link = reply.location, reply.location.rpartition("/")[2]
        self.form_token = fields_of(self.page()).get("form_token")
        return self

    def page(self, url=None, expect=200):
        reply = self.client.get(url or self.home)
        assert reply.status_code == expect, words_of(reply.text)
        return reply.text

    def post(self, url, data=None, expect=303):
        reply = self.client.post(url, data={"form_token": self.form_token} | (data or {}))
        assert reply.status_code == expect, words_of(reply.text)
        return reply

    def assignment_url(self):
        return link_to(self.page(), "Grade and release")

    def preview(self):
        return self.page(link_to(self.page(self.assignment_url()), "Preview release and grades"))

    def confirm(self, action, preview=None, expect=303):
        return self.post(f"{self.home}/{action}", fields_of(preview or self.preview()), expect)
