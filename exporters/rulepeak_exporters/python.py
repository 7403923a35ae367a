"""A scorer in Python."""

from rulepeak_exporters.base import TemplateExporter


class Python(TemplateExporter):
    """One module with `score(row)`, which also runs on a CSV file. Standard library only."""

    builtin_template = "python.jinja"
