"""Texts as inputs: their words, and a stored vocabulary that weighs them."""
