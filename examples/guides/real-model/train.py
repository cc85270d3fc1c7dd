"""Saves four small classifiers of Fisher's iris data, which scikit-learn ships, as MLflow models, and the first one's answers."""

import json

import mlflow.sklearn
import numpy
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

flowers, species = load_iris(return_X_y=True)


def train(features, strength=1.0):
    return LogisticRegression(C=strength, max_iter=1000).fit(features, species)


def guess_inches(rows):
    """Takes a flower with a sepal wider than 4 to be measured in inches. That is wrong for 3 of the 150."""
    return numpy.where(rows[:, [1]] > 4, rows * 2.54, rows)


models = {
    "first": train(flowers),
    "retuned": train(flowers, 1.1),
    "mistaken": train(flowers[:, ::-1]),  # its columns are in the wrong order
    "careless": make_pipeline(FunctionTransformer(guess_inches), train(flowers)),
}
for name, model in models.items():
    mlflow.sklearn.save_model(model, name, pyfunc_predict_fn="predict_proba", pip_requirements=[], serialization_format="cloudpickle")

with open("golden.jsonl", "w") as golden:
    for flower, answer in zip(flowers.tolist(), models["first"].predict_proba(flowers).tolist()):
        print(json.dumps({"request": {"inputs": [flower]}, "answer": {"predictions": [answer]}}), file=golden)
