"""Finds the messages that a catalogue lacks."""

import re
from pathlib import Path

from babel.messages.extract import extract_from_file
from babel.messages.pofile import read_po

from rulepeak.language import LOCALE


def messages(*sources):
    """What these files and folders pass to `_`, `gettext` or `ngettext`, or put in `trans`."""
    paths = [p for s in map(Path, sources) for p in (s.rglob("*") if s.is_dir() else [s])]
    methods = {".py": "python", ".jinja": "jinja2", ".j2": "jinja2", ".html": "jinja2"}
    return {
        message if isinstance(message, str) else message[0]
        for path in paths
        if path.suffix in methods
        for _, message, *_ in extract_from_file(
            methods[path.suffix], path, options={"silent": "false", "trimmed": "true"}
        )
        if message
    }


def catalogue(language="vi", name="*"):
    """Each translation in the language's `name.po`, by its English."""
    found = {}
    for path in sorted((LOCALE / language).glob(f"{name}.po")):
        with path.open("rb") as file:
            for message in read_po(file, abort_invalid=True):
                if message.pluralizable:
                    found[message.id[0]] = message.string[0]
                elif message.id and not message.fuzzy:
                    found[message.id] = message.string
    return found


def untranslated(*sources, language="vi"):
    """The messages of `sources` whose translation is absent, or has other placeholders."""
    known = catalogue(language)
    return sorted(
        message
        for message in messages(*sources)
        if not known.get(message) or _placeholders(known[message]) != _placeholders(message)
    )


def _placeholders(text):
    return set(re.findall(r"\{[^{}]*\}|%\(\w+\)\w", text))
