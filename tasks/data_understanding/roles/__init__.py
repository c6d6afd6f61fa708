"""Roles: the columns that are no inputs, whatever the target is."""

from . import identifiers, texts, useless, weights

STATED_GUARDS = (identifiers.postcodes, weights.unusable_amounts)  # these come before the target is settled
GUARDS = (useless.constant_columns, useless.empty_columns, texts.text_columns, useless.duplicate_columns)
