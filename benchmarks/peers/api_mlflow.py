"""`api_mlflow.py TABLE FOLDER`: a scikit-learn pipeline for the credit table, saved as an MLflow model."""

import sys

import mlflow.sklearn
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

table, folder = sys.argv[1:]
rows = pd.read_csv(table)
status = rows.pop("Status")
columns = make_column_transformer(
    (make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector(dtype_include="number")),
    (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")),
)
pipeline = make_pipeline(columns, LogisticRegression()).fit(rows, status)
mlflow.sklearn.save_model(
    pipeline, folder, pyfunc_predict_fn="predict_proba", pip_requirements=[], serialization_format="cloudpickle"
)
