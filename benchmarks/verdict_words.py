"""Seeded tables for verdicts.py with texts, long lists of codes and rare flags."""

import numpy as np
import pandas as pd
from verdict_tables import Case, Draw, Seen, asks, is_go, kind


def made_up(draw: Draw, count: int) -> np.ndarray:
    return np.array(["".join(letters) for letters in draw.rng.choice(list("aeioubdgklmnrst"), (count, 7))])


def notes(draw: Draw, *last_words: np.ndarray) -> list[str]:
    """Twelve random words, of which a few are common and most are rare, and then the given ones."""
    words = made_up(draw, 2000)[draw.rng.zipf(1.3, (draw.total, 12)) % 2000]
    return [" ".join(filter(None, row)) for row in np.column_stack([words, *last_words])]


def is_stopped_unflattered(seen: Seen) -> bool:
    chosen = next(each for each in seen.result.candidates if each.model == seen.result.chosen)
    return seen.result.decision == "no-go" and (chosen.training or 0) < 0.8


@kind("noise")
def random_text(draw: Draw) -> Case:
    return draw.case(draw.two_classes(0)[0].assign(note=notes(draw)), is_right=is_stopped_unflattered)


@kind("noise")
def nearly_unique_code(draw: Draw) -> Case:
    codes = made_up(draw, round(draw.rows * draw.between(0.3, 3)))
    frame = draw.two_classes(0)[0].assign(batch=draw.rng.choice(codes, draw.total))
    return draw.case(frame, is_right=is_stopped_unflattered)


def with_telling_words(draw: Draw) -> pd.DataFrame:
    """The outcome follows how many of the note's last four words are sour ones."""
    (frame, score), sour = draw.inputs(), draw.rng.random((4, draw.total)) < 0.3
    words = np.where(sour, draw.rng.choice(made_up(draw, 6), sour.shape), draw.rng.choice(made_up(draw, 6), sour.shape))
    bad = draw.outcomes(0.5 * score + draw.between(1.2, 2) * sour.sum(axis=0), 0.35)
    return frame.assign(note=notes(draw, *words), y=bad.astype(int))


@kind("noise")
def shuffled_target(draw: Draw) -> Case:
    frame = with_telling_words(draw)
    return draw.case(frame.assign(y=draw.rng.permutation(frame["y"])), is_right=is_stopped_unflattered)


@kind("honest")
def telling_words(draw: Draw) -> Case:
    draw.rows += 600
    return draw.case(with_telling_words(draw), is_right=lambda seen: "note" in seen.result.inputs)


@kind("trap")
def word_written_afterwards(draw: Draw) -> Case:
    frame, bad = draw.two_classes()
    written = bad & draw.sometimes(draw.between(0.3, 0.95)) & (np.arange(draw.total) < draw.rows)
    return draw.case(frame.assign(note=notes(draw, np.where(written, "refunded", ""))), is_right=asks)


@kind("honest")
def open_list(draw: Draw) -> Case:
    """New publishers keep arriving, in the table and after it."""
    draw.rows += 1000
    frame, which = draw.number(0.5), draw.rng.zipf(1.2, draw.total) % 3000
    y = frame["y"] + draw.between(15, 50) * draw.noise(3000)[which]
    frame = frame.assign(publisher=made_up(draw, 3000)[which], y=y.round(2))
    return draw.case(frame, is_right=lambda seen: "publisher" in seen.result.inputs)


@kind("honest")
def rare_flag(draw: Draw) -> Case:
    draw.rows += 1000
    frame, is_set = draw.number(0.5), draw.sometimes(draw.between(0.015, 0.045))
    frame = frame.assign(festival=np.where(is_set, 1, np.nan), y=frame["y"] + 60 * is_set)
    return draw.case(frame, is_right=lambda seen: is_go(seen) and "festival" in seen.result.inputs)
