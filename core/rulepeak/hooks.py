"""The hooks that a plugin module implements. Each returns specs, and imports nothing heavy."""

from collections.abc import Iterable

import pluggy

from rulepeak.specs import ClustererSpec, ExporterSpec, LearnerSpec, ValidatorSpec

hookspec = pluggy.HookspecMarker("rulepeak")
hookimpl = pluggy.HookimplMarker("rulepeak")


@hookspec
def rulepeak_clusterers() -> Iterable[ClustererSpec]:  # type: ignore[empty-body]
    """The clustering algorithms that this plugin offers."""


@hookspec
def rulepeak_validators() -> Iterable[ValidatorSpec]:  # type: ignore[empty-body]
    """The indices that this plugin offers."""


@hookspec
def rulepeak_exporters() -> Iterable[ExporterSpec]:  # type: ignore[empty-body]
    """The export formats that this plugin offers."""


@hookspec
def rulepeak_learners() -> Iterable[LearnerSpec]:  # type: ignore[empty-body]
    """The rule learners that this plugin offers."""
