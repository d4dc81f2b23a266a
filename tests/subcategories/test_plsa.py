from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patchwood.subcategories.plsa import find_topics, group_pictures, iterate, separation
from patchwood.subcategories.words import Vocabulary

seeds = st.integers(0, 2**32 - 1)


@given(seeds, st.integers(1, 12), st.integers(2, 5), st.sampled_from([1, 0.8]))
def test_the_likelihood_never_falls(seed, pictures, topics, tempering):
    random = np.random.default_rng(seed)
    counts = random.poisson(random.gamma(0.5, 10, (pictures, 15))) + np.eye(1, 15, dtype=int)
    estimates = list(islice(iterate(counts, topics, tempering, random), 40))
    assert np.diff([estimate.log_likelihood for estimate in estimates]).min() > -1e-12


@given(seeds)
def test_an_iteration_is_hofmann_s_two_steps(seed):
    random = np.random.default_rng(seed)
    counts = random.poisson(5, (6, 9))
    before, after = islice(iterate(counts, 3, 1, random), 2)
    joint = before.of_pictures[:, :, None] * before.words
    expected = counts[:, None] * joint / joint.sum(axis=1, keepdims=True)

    assert before.log_likelihood == pytest.approx((counts * np.log(joint.sum(axis=1))).sum() / counts.sum())
    np.testing.assert_allclose(after.of_pictures, expected.sum(axis=2) / counts.sum(axis=1)[:, None])
    np.testing.assert_allclose(after.words, expected.sum(axis=0) / expected.sum(axis=(0, 2))[:, None])


@pytest.mark.parametrize("topics", [2, 4])
def test_planted_topics_are_recovered(topics):
    random = np.random.default_rng(topics)
    words, mixtures = random.dirichlet(np.full(60, 0.2), topics), random.dirichlet(np.full(topics, 0.15), 80)
    counts = random.multinomial(2000, mixtures @ words)

    found = find_topics(counts, topics, 4, 1, random)

    order = (words @ found.words.T).argmax(axis=1)
    assert np.abs(found.words[order] - words).sum(axis=1).max() < 0.1
    assert np.abs(found.of_pictures[:, order] - mixtures).mean() < 0.02


def test_s_is_equation_2_and_the_lead_of_the_first_topic():
    first = np.array([0.9, 0.5, 0.2])
    assert separation(np.column_stack([first, 1 - first])) == pytest.approx(np.abs(first - (1 - first)).mean())
    assert separation(np.array([[0.2, 0.7, 0.1]])) == pytest.approx(0.5)


@given(seeds, st.integers(1, 30), st.integers(2, 6), st.integers(2, 8))
def test_groups_hold_each_picture_once_and_none_is_too_small(seed, pictures, topics, smallest):
    groups = group_pictures(np.random.default_rng(seed).dirichlet(np.ones(topics), pictures), smallest)
    sizes = [len(group) for group in groups]
    assert sorted(np.concatenate(groups)) == list(range(pictures))
    assert sizes == sorted(sizes, reverse=True)
    assert len(groups) == 1 or min(sizes) >= smallest


def test_the_most_typical_picture_comes_first():
    first = np.array([0.6, 0.1, 0.9, 0.3, 0.7])
    assert [list(group) for group in group_pictures(np.column_stack([first, 1 - first]), 2)] == [[2, 4, 0], [1, 3]]


def test_each_descriptor_counts_for_its_nearest_word():
    random = np.random.default_rng(0)
    descriptors = random.random((500, 8), np.float32)
    vocabulary = Vocabulary.fit(descriptors, 10, random)
    nearest = np.linalg.norm(descriptors[:, None] - vocabulary.words, axis=2).argmin(axis=1)
    assert list(vocabulary.count(descriptors)) == list(np.bincount(nearest))
