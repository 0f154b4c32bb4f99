"""A person at a browser that runs no scripts, played by Flask's test client."""

import html
import re
from html.parser import HTMLParser
from io import BytesIO

from worker.store.sign_in import invite


def words_of(page):
    return " ".join(html.unescape(re.sub(r"<(style|script).*?</\1>|<[^>]+>", " ", page, flags=re.S)).split())


class Controls(HTMLParser):
    """A page's links, and its buttons, each with the action and the fields that pressing it would send."""

    def __init__(self, page):
        super().__init__()
        self.links, self.buttons, self.choices, self.options = [], [], [], []
        self._action, self._fields, self._select, self._open = None, {}, None, None
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name, value, kind = given.get("name"), given.get("value") or "", given.get("type")
        if tag == "form":
            self._action, self._fields = given["action"], {}
        elif tag == "a":
            self.links.append(self._begin(href=given["href"]))
        elif tag == "button" and "disabled" not in given:
            action, own = given.get("formaction", self._action), {name: value} if name else {}
            self.buttons.append(self._begin(action=action, fields=self._fields, own=own))
        elif kind == "radio":
            self.choices.append(self._begin(fields={name: value}))
        elif tag == "input" and name and kind != "file" and (kind != "checkbox" or "checked" in given):
            self._fields[name] = value or "on" * (kind == "checkbox")
        elif tag == "select":
            self._select = name
        elif tag == "option":
            self.options.append(self._begin(fields={self._select: value}))
            if "selected" in given or self._select not in self._fields:
                self._fields[self._select] = value

    def _begin(self, **control):
        self._open = control | {"text": ""}
        return self._open

    def handle_data(self, data):
        if self._open:
            self._open["text"] += data

    def handle_endtag(self, tag):
        if tag in ("a", "button", "label", "option"):
            self._open = None


def first_with(controls, text):
    found = [each for each in controls if text in each["text"]]
    assert found, [each["text"] for each in controls]
    return found[0]


class Reader:
    """`text` is the page in front of them. A download leaves it in place."""

    def __init__(self, app):
        self.app, self.client = app, app.test_client()
        self.home = self.url = self.text = None

    @property
    def words(self):
        return words_of(self.text)

    def accept(self, tenant_id, course="5"):
        with self.app.extensions["store"].writing() as session:
            self.invitation, self.token = invite(session, tenant_id, course)
        self.home = self.open(f"/invitations/{self.token}").url
        return self

    def open(self, url=None, expect=200):
        self._arrive(self.client.get(url or self.home), expect, url or self.home)
        return self

    def page(self, url=None, expect=200):
        return self.open(url, expect).text

    def link(self, text):
        return first_with(Controls(self.text).links, text)["href"]

    def go(self, *texts):
        """From the course's page, by these links."""
        self.open()
        for text in texts:
            self.open(self.link(text))
        return self

    def form(self, button, **wanted):
        """The action and the fields of the first such button whose form holds `wanted`."""
        buttons = [each for each in Controls(self.text).buttons if wanted.items() <= each["fields"].items()]
        found = first_with(buttons, button)
        return found["action"], found["fields"] | found["own"]

    def choice(self, text):
        controls = Controls(self.text)
        return first_with(controls.choices + controls.options, text)["fields"]

    def send(self, form, changes=None, expect=200):
        action, fields = form
        return self._arrive(self.client.post(action, data=fields | (changes or {})), expect, action)

    def press(self, button, changes=None, expect=200):
        return self.send(self.form(button), changes, expect)

    def mark(self, author, text, expect=200, **changes):
        """Through the form in the student's details, as page.js would fill it in."""
        return self.send(self.form("Save", author=""), {"author": author, "mark": text} | changes, expect)

    def upload(self, content, name="Essay.csv", roster=None):
        files = {"file": (BytesIO(content), name)}
        self.press("Read the file", files | ({"roster": (BytesIO(roster), "list.csv")} if roster else {}))
        return self

    def _arrive(self, reply, expect, url):
        while reply.status_code == 303:
            url, reply = reply.location, self.client.get(reply.location)
        assert reply.status_code == expect, words_of(reply.text)
        if "Content-Disposition" not in reply.headers:
            self.url, self.text = url, reply.text
        return reply
