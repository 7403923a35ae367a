"""Registers the plugins, and imports none of them."""

from rulepeak.hooks import hookimpl
from rulepeak.specs import ClustererSpec, ExporterSpec, ValidatorSpec


@hookimpl
def rulepeak_clusterers() -> list[ClustererSpec]:
    summaries = {
        "KModes": "Modes of categorical rows.",
        "KPrototypes": "Means of the numbers, and modes of the categories.",
    }
    return [
        ClustererSpec(
            name.lower(),
            summary,
            f"kmodes_plugin.prototypes:{name}",
            paper="Huang (1998)",
            abilities=("predict", "centers", "categories", "gaps"),
        )
        for name, summary in summaries.items()
    ]


@hookimpl
def rulepeak_validators() -> list[ValidatorSpec]:
    return [
        ValidatorSpec(
            "c_index",
            "How near the distances within clusters are to the least possible.",
            "kmodes_plugin.c_index:c_index",
            paper="Hubert and Levin (1976)",
            needs=("distances",),
            higher_is_better=False,
        )
    ]


@hookimpl
def rulepeak_exporters() -> list[ExporterSpec]:
    summary = "A Graphviz picture of the rules."
    return [ExporterSpec("dot", summary, "kmodes_plugin.dot:DotExporter", extensions=(".dot",))]
