"""A scorer in JavaScript."""

from rulepeak_exporters.base import TemplateExporter


class JavaScript(TemplateExporter):
    """An ES module with `score(row)`. It imports nothing, and can stand in a script element."""

    builtin_template = "javascript.jinja"
