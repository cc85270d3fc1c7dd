"""Saves three small classifiers of Fisher's iris data, which scikit-learn ships, as MLflow models."""

import mlflow.sklearn
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression

flowers, species = load_iris(return_X_y=True)

for name, features, strength in [
    ("first", flowers, 1.0),
    ("retuned", flowers, 1.1),
    ("mistaken", flowers[:, ::-1], 1.0),  # its columns are in the wrong order
]:
    model = LogisticRegression(C=strength, max_iter=1000).fit(features, species)
    mlflow.sklearn.save_model(model, name, pyfunc_predict_fn="predict_proba", pip_requirements=[])
