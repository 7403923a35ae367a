"""Find the groups in a table and turn them into a few fuzzy IF-THEN rules.

Names resolve on first use, so importing the package loads neither NumPy nor Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # for editors
    from rulepeak.distances import pairwise_distances as pairwise_distances
    from rulepeak.errors import RulepeakError as RulepeakError
    from rulepeak.errors import RulepeakWarning as RulepeakWarning
    from rulepeak.hooks import hookimpl as hookimpl
    from rulepeak.parameters import parameter as parameter
    from rulepeak.parameters import parametrized as parametrized
    from rulepeak.protocols import Clusterer as Clusterer
    from rulepeak.protocols import RuleExporter as RuleExporter
    from rulepeak.protocols import RuleLearner as RuleLearner
    from rulepeak.protocols import Validator as Validator
    from rulepeak.registry import Registry as Registry
    from rulepeak.rules import RuleBase as RuleBase
    from rulepeak.specs import ClustererSpec as ClustererSpec
    from rulepeak.specs import ExporterSpec as ExporterSpec
    from rulepeak.specs import LearnerSpec as LearnerSpec
    from rulepeak.specs import ValidatorSpec as ValidatorSpec
    from rulepeak.tables import Schema as Schema
    from rulepeak.tables import Table as Table
    from rulepeak.tables import read_table as read_table
    from rulepeak.validation import Partition as Partition
    from rulepeak.validation import validate as validate
    from rulepeak.workflows.cluster import cluster as cluster
    from rulepeak.workflows.compare import compare as compare
    from rulepeak.workflows.describe import describe as describe
    from rulepeak.workflows.evaluate import evaluate as evaluate
    from rulepeak.workflows.explain import explain as explain
    from rulepeak.workflows.export import export as export
    from rulepeak.workflows.fit import fit as fit
    from rulepeak.workflows.predict_frame import predict_frame as predict_frame
    from rulepeak.workflows.revise import revise as revise
    from rulepeak.workflows.validate import validate_labels as validate_labels
    from rulepeak_plugins.density.dbscan import DBSCAN as DBSCAN
    from rulepeak_plugins.density.denclue import DENCLUE as DENCLUE
    from rulepeak_plugins.density.optics import OPTICS as OPTICS
    from rulepeak_plugins.fuzzy.fcm import FuzzyCMeans as FuzzyCMeans
    from rulepeak_plugins.fuzzy.mountain import Mountain as Mountain
    from rulepeak_plugins.fuzzy.subtractive import Subtractive as Subtractive
    from rulepeak_plugins.hierarchical.agnes import AGNES as AGNES
    from rulepeak_plugins.hierarchical.birch import BIRCH as BIRCH
    from rulepeak_plugins.hierarchical.chameleon import Chameleon as Chameleon
    from rulepeak_plugins.hierarchical.diana import DIANA as DIANA
    from rulepeak_plugins.hierarchical.rock import ROCK as ROCK
    from rulepeak_plugins.model_based.cobweb import COBWEB as COBWEB
    from rulepeak_plugins.model_based.em import GaussianMixture as GaussianMixture
    from rulepeak_plugins.model_based.som import SOM as SOM
    from rulepeak_plugins.partitioning.clara import CLARA as CLARA
    from rulepeak_plugins.partitioning.clarans import CLARANS as CLARANS
    from rulepeak_plugins.partitioning.ewkm import EWKM as EWKM
    from rulepeak_plugins.partitioning.fkmue import FKMUE as FKMUE
    from rulepeak_plugins.partitioning.kmeans import KMeans as KMeans
    from rulepeak_plugins.partitioning.pam import PAM as PAM
    from rulepeak_plugins.partitioning.wkmeans import WeightedKMeans as WeightedKMeans
    from rulepeak_plugins.tsk.estimators import TSKClassifier as TSKClassifier
    from rulepeak_plugins.tsk.estimators import TSKRegressor as TSKRegressor

_HOMES = {
    "rulepeak.errors": ["RulepeakError", "RulepeakWarning"],
    "rulepeak.hooks": ["hookimpl"],
    "rulepeak.specs": ["ClustererSpec", "ExporterSpec", "LearnerSpec", "ValidatorSpec"],
    "rulepeak.protocols": ["Clusterer", "RuleExporter", "RuleLearner", "Validator"],
    "rulepeak.parameters": ["parameter", "parametrized"],
    "rulepeak.registry": ["Registry"],
    "rulepeak.tables": ["Schema", "Table", "read_table"],
    "rulepeak.rules": ["RuleBase"],
    "rulepeak.distances": ["pairwise_distances"],
    "rulepeak.validation": ["Partition", "validate"],
    "rulepeak.workflows.export": ["export"],
    "rulepeak.workflows.cluster": ["cluster"],
    "rulepeak.workflows.compare": ["compare"],
    "rulepeak.workflows.validate": ["validate_labels"],
    "rulepeak.workflows.describe": ["describe"],
    "rulepeak.workflows.predict_frame": ["predict_frame"],
    "rulepeak.workflows.fit": ["fit"],
    "rulepeak.workflows.evaluate": ["evaluate"],
    "rulepeak.workflows.explain": ["explain"],
    "rulepeak.workflows.revise": ["revise"],
}


def _builtin_estimators() -> dict[str, Any]:
    from rulepeak.registry import default_registry
    from rulepeak.specs import Spec

    return {
        plugin.spec.class_name: plugin
        for plugin in default_registry().plugins(Spec)
        if plugin.spec.kind in ("clusterer", "learner")
        and plugin.builtin
        and str(plugin.spec.target).startswith("rulepeak")
    }


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib.metadata import version

        return globals().setdefault(name, version("rulepeak"))
    for module, names in _HOMES.items():
        if name in names:
            return globals().setdefault(name, getattr(import_module(module), name))
    if name[:1].isupper() and (plugin := _builtin_estimators().get(name)):
        return globals().setdefault(name, plugin.load())
    raise AttributeError(f"module 'rulepeak' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*(name for names in _HOMES.values() for name in names), *_builtin_estimators()]
