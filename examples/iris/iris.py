"""Nguyen and Phan's method on Iris: choose k, rank the columns, and count the errors."""

from typing import Any

from sklearn.datasets import load_iris

import rulepeak as rp

iris = load_iris()


def errors(model: Any) -> int:
    """How many flowers are not in their species' cluster."""
    share = rp.validate("error_rate", labels=model.fit_predict(iris.data), truth=iris.target)
    return round(share * len(iris.target))


result = rp.cluster(iris.data, "fkmue", range(3, 8), index="calinski_harabasz", scale="minmax")
print("Calinski-Harabasz")
for trial in result.trials:
    print(f"  k = {trial.n_clusters}: {trial.scores['calinski_harabasz']:.1f}")
print(f"Chosen: k = {result.clusterer.n_clusters_}")

print("Mean weight")
weights = result.clusterer.feature_weights_.mean(axis=0)
for weight, name in sorted(zip(weights, iris.feature_names, strict=True), reverse=True):
    print(f"  {name}: {weight:.2f}")

print("Errors among 150 flowers")
models = {
    "equal weights (k-means)": rp.KMeans(3, scale="minmax"),
    "fixed on the sepals": rp.FKMUE(3, feature_weights=[4, 4, 1, 1], learn_weights=False),
    "fixed on the petals": rp.FKMUE(3, feature_weights=[1, 1, 4, 4], learn_weights=False),
    "learned by FKMUE": rp.FKMUE(3),
    "learned by EWKM": rp.EWKM(3),
    "learned by W-k-means": rp.WeightedKMeans(3),
}
for name, model in models.items():
    print(f"  {name}: {errors(model)}")
