import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patchwood.model.calibration import calibrate
from patchwood.model.held_out import ScoreTable, make_folds
from tests.helpers import example


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from([None, None, "x", "y", "z"])), max_size=20))
def test_folds_keep_groups_whole_and_leave_every_class_to_train_on(rows):
    examples = [example(label, bytes(i), group=group) for i, (label, group) in enumerate(sorted(rows, key=str))]
    folds = make_folds(examples)
    held = [one.digest for fold in folds for one in fold]
    assert len(held) == len(set(held))
    for fold in folds:
        rest = [one for one in examples if one not in fold]
        assert {one.label for one in rest} == {label for label, _ in rows}
        assert {one.group for one in fold} & {one.group for one in rest} <= {None}


def test_folds_are_stratified():
    examples = [example(label, f"{label}{i}".encode()) for label, size in (("a", 3), ("b", 9)) for i in range(size)]
    assert ["".join(one.label for one in fold) for fold in make_folds(examples)] == ["abbb"] * 3


@pytest.mark.parametrize(("sharpness", "allowance"), [(0.01, 500), (1, 0), (300, 0.01)])
def test_calibration_recovers_planted_values(sharpness, allowance):
    random = np.random.default_rng(0)
    logits, sizes = random.normal(0, 2, (6000, 4)), np.tile([1.0, 16, 81, 256], (6000, 1))
    truth = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    table = ScoreTable(logits / sharpness + 50 - allowance / sizes**0.25, np.ones(6000), truth, sizes)
    found = calibrate(table, table)
    assert found.sharpness == pytest.approx(sharpness, rel=0.1)
    assert found.allowance == pytest.approx(allowance, abs=0.25 / sharpness)
