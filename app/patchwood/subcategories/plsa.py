"""Section 2: probabilistic latent semantic analysis, by expectation-maximization.

Picture d draws each word w from a mixture of topics z:   P(w|d) = Σ P(w|z) · P(z|d)    (1)

The E-step's P(z|d,w) ∝ P(w|z) · P(z|d) is never stored. With R = n(d,w) / P(w|d), both steps together are

    P(z|d) ∝ P(z|d) · Σ R(d,w) · P(w|z)  over w,        P(w|z) ∝ P(w|z) · Σ R(d,w) · P(z|d)  over d.

Hofmann's tempered EM raises the E-step's products to a power below 1, which softens the topics.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from patchwood.arrays import Counts, Doubles

_MOST_ITERATIONS = 200
# EM has converged when an iteration adds less to the mean log-likelihood of a word.
_TOLERANCE = 1e-6
_TINY = 1e-300


class Topics(NamedTuple):
    of_pictures: Doubles  # (pictures, topics): P(z|d)
    words: Doubles  # (topics, words): P(w|z)
    log_likelihood: float  # The mean over all words. Tempered, it is the quantity that tempered EM raises.


def find_topics(counts: Counts, topics: int, restarts: int, tempering: float, random: np.random.Generator) -> Topics:
    """Fit (pictures, words) counts from several random starts, and keep the likeliest result."""
    results = (_converge(iterate(counts, topics, tempering, random)) for _ in range(restarts))
    return max(results, key=lambda result: result.log_likelihood)


def iterate(counts: Counts, topics: int, tempering: float, random: np.random.Generator) -> Iterator[Topics]:
    """Yield the estimate after each iteration, without end."""
    shares = counts / counts.sum()
    of_pictures = random.dirichlet(np.ones(topics), len(counts))
    words = _normalized(of_pictures.T @ shares)
    while True:
        tempered_pictures, tempered_words = of_pictures**tempering, words**tempering
        mixture = tempered_pictures @ tempered_words + _TINY
        yield Topics(of_pictures, words, float(np.vdot(shares, np.log(mixture))))
        ratios = shares / mixture
        of_pictures = _normalized(tempered_pictures * (ratios @ tempered_words.T))
        words = _normalized(tempered_words * (tempered_pictures.T @ ratios))


def separation(of_pictures: Doubles) -> float:
    """The score s: the mean lead of a picture's first topic over its second. With two topics that is eq. 2."""
    second, first = np.sort(of_pictures, axis=1)[:, -2:].T
    return float(np.mean(first - second))


def group_pictures(of_pictures: Doubles, smallest: int) -> list[Counts]:
    """Each topic's pictures: the largest group first, and in each the most typical picture first.

    While a group has fewer than `smallest`, the smallest is dissolved, and its pictures join their next topics.
    """
    while True:
        topic_of = of_pictures.argmax(axis=1)
        sizes = np.bincount(topic_of, minlength=of_pictures.shape[1])
        if sizes.min() >= smallest or len(sizes) == 1:
            break
        of_pictures = np.delete(of_pictures, sizes.argmin(), axis=1)
    by_typicality = np.argsort(-of_pictures.max(axis=1), kind="stable")
    return [by_typicality[topic_of[by_typicality] == topic] for topic in np.argsort(-sizes, kind="stable")]


def _converge(estimates: Iterator[Topics]) -> Topics:
    """A random start lies near a saddle, where gains are small but growing, so those do not end it."""
    best, last_gain = next(estimates), 0.0
    for estimate in islice(estimates, _MOST_ITERATIONS):
        best, gain = estimate, estimate.log_likelihood - best.log_likelihood
        if gain <= min(_TOLERANCE, last_gain):
            break
        last_gain = gain
    return best


def _normalized(rows: Doubles) -> Doubles:
    rows = rows + _TINY
    return np.asarray(rows / rows.sum(axis=1, keepdims=True))
