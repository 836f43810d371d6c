"""Fill a template. Every value is escaped, so a user's text stays text."""

from functools import cache

import jinja2
from markupsafe import Markup

from ..scoring.result import per_cent
from .cells import cell_text


def render(template: str, **values: object) -> Markup:
    return Markup(_environment().get_template(f"{template}.jinja").render(values))


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


@cache
def _environment() -> jinja2.Environment:
    def finalize(value: object) -> object:
        if isinstance(value, float):
            return f"{round(value, 1):.10g}"
        return cell_text(value) if type(value) is str else value

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        finalize=finalize,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(per_cent=per_cent, text=cell_text, clipped=clipped)
    return environment
