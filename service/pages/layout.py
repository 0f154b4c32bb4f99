"""The frame that every page shares: one stylesheet, one script, and a policy that allows nothing else."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from service.pages import wording

NO_TOOLBAR = Markup()
_STYLESHEETS = ("page.css", "tables.css", "plots.css", "report.css")


@cache
def _assets(*names: str) -> Markup:
    return Markup("".join((files(__package__) / "assets" / name).read_text("utf-8") for name in names))


def _hash_source(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


def _embedded_policy() -> str:
    """The part that holds for every page, so that it can travel inside a saved file."""
    return (
        f"default-src 'none'; style-src {_hash_source(_assets(*_STYLESHEETS))}; "
        f"script-src {_hash_source(_assets('page.js'))}; img-src data:; base-uri 'none'"
    )


def content_security_policy(form_action: str = "'none'", frame_ancestors: str = "'none'") -> str:
    """The header to serve with any page built on `layout.html`."""
    return f"{_embedded_policy()}; form-action {form_action}; frame-ancestors {frame_ancestors}"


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
        stylesheet=_assets(*_STYLESHEETS), script=_assets("page.js"), policy=_embedded_policy()
    )
    templates.filters.update(wording.FILTERS)
    return templates
