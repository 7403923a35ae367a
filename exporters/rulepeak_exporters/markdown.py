"""The rules for a reviewer, for a wiki or a pull request."""

from rulepeak_exporters.text import Text


class Markdown(Text):
    """What `text` says, with headings and lists."""

    builtin_template = "markdown.jinja"
