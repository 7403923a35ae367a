"""The languages of rule text and reports, through gettext catalogues.

Every `.po` file in `locale/<language>/` counts, so each part of the product keeps its own.
"""

from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path
from typing import Literal, get_args

from rulepeak.errors import ParameterError, suggest

Language = Literal["en", "vi"]
LANGUAGES: tuple[Language, ...] = get_args(Language)
LOCALE = Path(__file__).with_name("locale")


@cache
def translations(language: Language) -> NullTranslations:
    """The language's messages, for `gettext`, `ngettext` and Jinja2's i18n extension."""
    if language not in LANGUAGES:
        raise ParameterError(f"There is no language {language!r}. {suggest(language, LANGUAGES)}")
    merged = NullTranslations()
    for path in sorted((LOCALE / language).glob("*.po")):
        merged.add_fallback(_compile(path, language))
    return merged


def _compile(path: Path, language: Language) -> GNUTranslations:
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    compiled = BytesIO()
    with path.open("rb") as file:
        write_mo(compiled, read_po(file, locale=language, abort_invalid=True))
    compiled.seek(0)
    return GNUTranslations(compiled)
