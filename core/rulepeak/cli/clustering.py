"""The options that the clustering commands share."""

from collections.abc import Sequence

import click

_MOST_K_VALUES = 1_000


def _k_values(_: click.Context, __: click.Parameter, text: str | None) -> Sequence[int] | None:
    if text is None:
        return None
    low, colon, high = text.partition(":")
    try:
        values = range(int(low), int(high) + 1) if colon else [int(k) for k in text.split(",")]
    except ValueError:
        raise click.BadParameter("write a number, a range such as 2:8, or 2,4,6.") from None
    if values[_MOST_K_VALUES:]:
        raise click.BadParameter(f"try at most {_MOST_K_VALUES:,} values.")
    return values


def comma_list(_: click.Context, __: click.Parameter, texts: Sequence[str]) -> list[str]:
    """The names of an option that may be repeated, or hold several with commas."""
    return [name.strip() for text in texts for name in text.split(",") if name.strip()]


n_clusters = click.option(
    "-k",
    "n_clusters",
    metavar="K",
    callback=_k_values,
    help="The number of clusters, or a range to choose from. By default 2:8.",
)
metric = click.option(
    "--metric",
    default="auto",
    metavar="NAME",
    help="The distance. By default euclidean, or gower where there are categories or gaps.",
)
scale = click.option(
    "--scale",
    default="auto",
    type=click.Choice(["auto", "none", "minmax", "zscore", "mad"]),
    help="How columns are scaled. By default zscore, or minmax where there are categories.",
)
truth = click.option("--truth", metavar="COLUMN", help="A column of known classes to judge by.")
indices = click.option(
    "--index",
    "indices",
    multiple=True,
    metavar="NAMES",
    callback=comma_list,
    help="The indices to use, separated by commas.",
)
