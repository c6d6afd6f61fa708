"""The machinery of the `linear` family: piecewise-linear terms and their penalised fit."""
