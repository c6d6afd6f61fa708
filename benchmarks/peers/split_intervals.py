"""MAPIE's split intervals for price: `split_intervals.py FOLDER LEVEL` reads training.csv and test.csv there."""

import sys
from pathlib import Path

import pandas as pd
from lightgbm import LGBMRegressor
from mapie.regression import SplitConformalRegressor

folder, level = Path(sys.argv[1]), float(sys.argv[2])
training, test = (pd.get_dummies(pd.read_csv(folder / name)) for name in ("training.csv", "test.csv"))
fitting = training.sample(frac=0.75, random_state=0)
calibrating = training.drop(fitting.index)
model = SplitConformalRegressor(LGBMRegressor(verbose=-1), confidence_level=level, prefit=False)
model.fit(fitting.drop(columns="price"), fitting.price)
model.conformalize(calibrating.drop(columns="price"), calibrating.price)
predicted, bounds = model.predict_interval(test.drop(columns="price"))
scores = pd.DataFrame({"prediction": predicted, "low": bounds[:, 0, 0], "high": bounds[:, 1, 0]})
scores.to_csv(folder / "scores.csv", index=False)
