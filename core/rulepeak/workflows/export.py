"""A rule base, in any registered format."""

from typing import Any

from rulepeak.registry import Registry, default_registry
from rulepeak.rules import RuleBase
from rulepeak.specs import ExporterSpec


def export(
    rule_base: RuleBase, format: str, *, registry: Registry | None = None, **options: Any
) -> str:
    """Render `rule_base` with the exporter called `format`; `options` are its parameters."""
    exporter = (registry or default_registry()).find(ExporterSpec, format).create(**options)
    text: str = exporter.render(rule_base)
    return text
