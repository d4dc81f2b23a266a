import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from patchwood.model.calibration import calibrate
from patchwood.model.folds import make_folds
from patchwood.model.held_out import ScoreTable
from patchwood.model.recipe import Member
from patchwood.model.report import Report, verdicts_on
from patchwood.model.thresholds import find_exit, unknown_below
from tests.helpers import example

MEMBER = Member(None, None)


def table_of(scores, truth, sizes=1.0, familiarity=None):
    examples = [example("abcd"[label], str(i).encode()) for i, label in enumerate(truth)]
    familiarity = np.ones((len(truth), 2)) if familiarity is None else familiarity
    return ScoreTable(examples, scores, familiarity, truth, np.ones_like(scores[:, 0]) * sizes)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from([None, None, "x", "y", "z"])), max_size=20))
def test_folds_keep_groups_whole_and_leave_every_class_to_train_on(rows):
    examples = [example(label, bytes(i), group=group) for i, (label, group) in enumerate(sorted(rows, key=str))]
    folds = make_folds(examples, 3)
    held = [one.digest for fold in folds for one in fold]
    assert len(held) == len(set(held))
    for fold in folds:
        rest = [one for one in examples if one not in fold]
        assert {one.label for one in rest} == {label for label, _ in rows}
        assert {one.group for one in fold} & {one.group for one in rest} <= {None}


def test_folds_are_stratified():
    examples = [example(label, f"{label}{i}".encode()) for label, size in (("a", 3), ("b", 9)) for i in range(size)]
    assert ["".join(one.label for one in fold) for fold in make_folds(examples, 3)] == ["abbb"] * 3


@pytest.mark.parametrize(("weight", "allowance"), [(0.01, 5), (1, 0), (300, 3)])
def test_calibration_recovers_planted_values(weight, allowance):
    random = np.random.default_rng(0)
    logits, sizes = random.normal(0, 2, (4000, 4)), np.array([1.0, 16, 81, 256])
    truth = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    table = table_of(((logits - allowance / sizes**0.25) / weight + 50)[:, None], truth, sizes)
    found = calibrate([MEMBER], table, table)
    assert found.weights == pytest.approx([weight], rel=0.1)
    assert found.allowance == pytest.approx(allowance, abs=0.3)


def test_the_mix_favours_the_scorer_that_is_right():
    random = np.random.default_rng(0)
    scores = random.normal(0, 2, (500, 2, 3))
    table = table_of(scores, (scores[:, 1] + random.gumbel(size=(500, 3))).argmax(axis=1))
    assert calibrate([MEMBER._replace(share=3), MEMBER], table, table).shares[1] > 0.85


def test_the_exit_opens_only_where_the_early_stage_is_safe():
    random = np.random.default_rng(0)
    truth = np.arange(1000) % 2
    early = softmax(4 * np.eye(2)[truth] + random.normal(0, 2, (1000, 2)), axis=1)
    final = np.eye(2)[truth]
    is_open = find_exit(table_of(early[:, None], truth), 0, early, final, 0.5).is_open(early, 1)
    assert is_open.mean() > 0.3
    assert (is_open & (early.argmax(axis=1) != truth)).sum() <= 2


def test_an_early_stage_that_misses_a_rare_class_never_answers():
    truth = np.repeat([0, 1], [3980, 20])
    early, final = np.tile([0.99, 0.01], (4000, 1)), np.eye(2)[truth]
    assert not find_exit(table_of(early[:, None], truth), 0, early, final, 0.5).is_open(early, 1).any()


def test_few_pictures_set_no_thresholds():
    truth = np.arange(8) % 2
    table = table_of(np.eye(2)[truth][:, None], truth)
    assert find_exit(table, 0, np.eye(2)[truth], np.eye(2)[truth], 0.5) is unknown_below(table, []) is None


def test_a_rare_and_varied_class_is_not_unknown():
    truth = np.repeat([0, 1], [990, 10])
    familiarity = np.concatenate([np.linspace(0.9, 1, 990), np.linspace(0.3, 0.5, 10)])[:, None]
    assert 0 < unknown_below(table_of(np.zeros((1000, 1, 2)), truth, familiarity=familiarity), [])[1] <= 0.33


def test_what_was_not_truly_held_out_gets_a_lenient_bound():
    table = table_of(np.zeros((20, 1, 3)), np.arange(20) % 2, familiarity=np.full((20, 1), 0.9))
    assert unknown_below(table, []) == pytest.approx([0.89, 0.89, 0.89 / 4])
    assert max(unknown_below(table, table.examples)) < 0.25


def test_a_rare_class_s_groups_go_to_different_folds():
    days = {"a": range(6), "b": (0, 5)}
    examples = [example(label, f"{label}{day}".encode(), group=str(day)) for label in days for day in days[label]]
    assert sum(map(len, make_folds(examples, 5))) == len(examples)


def test_a_sample_of_a_large_class_counts_for_all_of_it():
    examples = [example(label, bytes(i)) for i, label in enumerate("a" * 10 + "b" * 10)]
    verdicts = verdicts_on(examples, np.eye(2)[[0] * 9 + [1] * 6 + [0] * 5], list("ab"))
    report = Report.measure(examples, verdicts, list("ab"), "", [], {"a": 990, "b": 10})
    assert (report.accuracy, report.classes["b"].precision) == pytest.approx((0.896, 5 / 104))


def test_the_report_counts_what_happened():
    examples = [example(label, bytes(i)) for i, label in enumerate("aaaaaaaabb")]
    probabilities = np.array([[0.9, 0.1, 0]] * 6 + [[0.4, 0.6, 0], [0.2, 0.8, 0], [0.3, 0.7, 0], [0.7, 0.3, 0]])

    report = Report.measure(examples, verdicts_on(examples, probabilities, list("abc")), list("abc"), "somehow", [])

    assert (report.accuracy, report.balanced_accuracy) == (0.7, 0.625)
    assert report.interval == pytest.approx((0.397, 0.892), abs=1e-3)
    assert report.confusion == {"a": {"a": 6, "b": 2}, "b": {"a": 1, "b": 1}, "c": {}}
    assert dict(report.classes["b"]) == {"precision": 1 / 3, "recall": 0.5, "count": 2}
    assert [mistake.id for mistake in report.mistakes] == [examples[i].digest for i in (7, 9, 6)]
    assert ["'c'" in report.warnings[0], "'b'" in report.warnings[1]] == [True, True]
