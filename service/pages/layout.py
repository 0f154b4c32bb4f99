"""The frame that every page shares: one stylesheet, one script, and a policy that allows nothing else."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import ChoiceLoader, Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from markupsafe import Markup

from schemas.findings import count_of
from service.pages import wording
from service.pages.people import Entry

NO_TOOLBAR = Markup()
_STYLESHEETS = ("page.css", "tables.css", "plots.css", "report.css")
_SCRIPTS = ("cells.js", "details.js", "listing.js", "page.js")


@dataclass(frozen=True)
class Slots:
    """Where a caller puts its own controls into a page.

    `student` and `review` are patterns that page.js copies into a student's opened details. There, each
    [data-fill=NAME] gets the author, name, mark, team, reviewer or review, or one of the student's `values`.
    """

    head: Markup = NO_TOOLBAR  # replaces the embedded policy, so the caller must serve one
    top: Markup = NO_TOOLBAR  # below the masthead
    before_reading: Markup = NO_TOOLBAR
    reading: Callable[[Entry], Markup] | None = None  # beside each submission to read
    after_reading: Markup = NO_TOOLBAR
    student: Markup = NO_TOOLBAR
    review: Markup = NO_TOOLBAR
    values: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by student


NO_SLOTS = Slots()


def keep_compiled_templates() -> None:
    """For a command, which would compile them on every run. A server compiles them once anyway."""
    page_templates().bytecode_cache = FileSystemBytecodeCache()


def local_time(moment: datetime) -> Markup:
    """In UTC, until page.js has put it in the reader's own zone."""
    utc = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return Markup('<time datetime="{0:%Y-%m-%dT%H:%M:%SZ}">{0.day} {0:%b %Y, %H:%M} UTC</time>'.format(utc))  # noqa: UP032


@cache
def _assets(*names: str) -> Markup:
    return Markup("".join((files(__package__) / "assets" / name).read_text("utf-8") for name in names))


def _hash_source(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


def _embedded_policy(extra_styles: Iterable[str] = (), extra_scripts: Iterable[str] = ()) -> str:
    """The part that holds for every page, so that it can travel inside a saved file."""
    styles = " ".join(map(_hash_source, (_assets(*_STYLESHEETS), *extra_styles)))
    scripts = " ".join(map(_hash_source, (_assets(*_SCRIPTS), *extra_scripts)))
    return f"default-src 'none'; style-src {styles}; script-src {scripts}; img-src data:; base-uri 'none'"


def content_security_policy(
    form_action: str = "'none'",
    frame_ancestors: str = "'none'",
    extra_styles: Iterable[str] = (),
    extra_scripts: Iterable[str] = (),
    connect: str = "'none'",
) -> str:
    """The header to serve with any page built on `layout.html`. The extras are its own elements' texts."""
    embedded = _embedded_policy(extra_styles, extra_scripts)
    return f"{embedded}; connect-src {connect}; form-action {form_action}; frame-ancestors {frame_ancestors}"


@cache
def page_templates(*packages: str) -> Environment:
    """The layout's templates, and those in the `templates` folder of each of `packages`."""
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in (*packages, "service.pages")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        auto_reload=False,
    )
    templates.globals.update(
        stylesheet=_assets(*_STYLESHEETS),
        script=_assets(*_SCRIPTS),
        policy=_embedded_policy(),
        slots=NO_SLOTS,
        made_at=None,
        newer_exists=False,
    )
    templates.filters.update(wording.FILTERS, local_time=local_time, count_of=count_of)
    return templates
