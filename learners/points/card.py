from ..card import card_of

__all__ = ["card_of"]
