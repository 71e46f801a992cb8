import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmem.search.index import vectors as module
from kgmem.search.index.nearest import Candidates
from kgmem.search.index.postings import Postings
from kgmem.search.index.products import dots
from kgmem.search.index.vectors import Vectors


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.integers(-4, 4), max_size=40), max_size=8))
def test_postings_act_as_a_dict_of_lists(batches):
    postings, expected, count = Postings(), {key: [] for key in range(-5, 6)}, 0
    for keys in batches:
        postings.add(keys, range(count, count + len(keys)))
        for count, key in enumerate(keys, count + 1):  # noqa: B020
            expected[key].append(count - 1)
    copy = Postings()
    copy.restore(postings.dump())
    assert {key: copy.get(key).tolist() for key in expected} == expected
    assert copy.first(np.array(list(expected))).tolist() == [[*values, -1][0] for values in expected.values()]
    assert sorted(copy.gather(np.array([1, 2]))) == sorted(expected[1] + expected[2])


def unit(matrix):
    return (matrix / np.linalg.norm(matrix, axis=-1, keepdims=True)).astype(np.float32)


def filled(matrix, steps):
    held = Vectors()
    for labels in np.array_split(np.arange(len(matrix)), steps):
        held.labels.add(len(labels), key=labels, row=labels, scale=0, linked=False)
        held.put(labels, matrix[labels])
    return held


@pytest.fixture(params=["sketches", "graph"])
def by(request, monkeypatch):
    if request.param == "graph":
        monkeypatch.setattr(module, "GRAPH_FROM", 2000)


@pytest.mark.parametrize("share", [1, 0.5, 0.23, 0.001])
def test_nearest_agrees_with_an_exact_scan_whatever_is_visible(by, share):
    random = np.random.default_rng(0)
    matrix = unit(random.normal(size=(7000, 16)))
    held = filled(matrix, 3)
    assert held.link(6500) == (6500 if module.GRAPH_FROM < 7000 else 0)
    allowed = random.random(len(matrix)) < share
    labels, among, found = np.flatnonzero(allowed), Candidates(held, allowed), []
    for query in unit(random.normal(size=(30, 16))):
        exact = labels[np.argsort(-(matrix[labels] @ query))[:10]]
        found.append(np.isin(exact, among.nearest(query, 10)).mean())
    assert np.mean(found) >= 0.98


def test_visible_vectors_far_from_the_question_are_found(by):
    matrix = unit(np.random.default_rng(0).normal(size=(6000, 8)))
    held = filled(matrix, 1)
    held.link(6000)
    allowed = matrix[:, 0] < -0.1
    found = Candidates(held, allowed).nearest(np.eye(8, dtype=np.float32)[0], 10)
    assert len(found) == 10 and np.isin(found, np.argsort(-np.where(allowed, matrix[:, 0], -1))[:15]).all()


def test_sketches_tell_apart_vectors_that_all_point_much_one_way():
    matrix = unit(np.random.default_rng(0).normal(size=(5000, 32)) + 4)
    among = Candidates(filled(matrix, 2), np.ones(5000, bool))
    found = [np.isin(np.argsort(-(matrix @ query))[:10], among.nearest(query, 10)).mean() for query in matrix[:20]]
    assert np.mean(found) >= 0.98


@pytest.mark.parametrize(
    ("lines", "others"), [(3, (5,)), (85, (700,)), (3000, (1,)), (1, (3000,)), (3000, ()), (0, (4,))]
)
def test_dots_in_tiles_are_the_whole_product(lines, others):
    random = np.random.default_rng(0)
    left, right = random.normal(size=(lines, 384)), random.normal(size=(*others, 384))
    assert np.allclose(dots(left, right), left @ right.T)


def test_what_sketches_find_does_not_depend_on_what_is_hidden():
    matrix = unit(np.random.default_rng(0).normal(size=(20_000, 48)))
    early = np.arange(4000) % 700 < 400
    before = Candidates(filled(matrix[:4000], 1), early)
    after = Candidates(filled(matrix, 3), np.concatenate([early, np.zeros(16_000, bool)]))
    assert all((before.nearest(query, 10) == after.nearest(query, 10)).all() for query in matrix[:10])


def test_a_few_scattered_runs_of_vectors_are_searched_as_well_as_all():
    matrix = unit(np.random.default_rng(0).normal(size=(30_000, 16)))
    labels = np.flatnonzero(allowed := np.arange(len(matrix)) % 3000 < 200)
    among = Candidates(filled(matrix, 2), allowed)
    found = [np.isin(labels[np.argsort(-(matrix[labels] @ q))[:10]], among.nearest(q, 10)).mean() for q in matrix[:20]]
    assert np.mean(found) >= 0.98
