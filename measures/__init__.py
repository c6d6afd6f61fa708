"""Statistics that several phases share: arrays in, figures out."""
