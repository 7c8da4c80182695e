"""What needs no GPU: plans for one, and the error without the back end."""

import os
import pickle
import re
import subprocess
import sys

import pytest
from ctckit import LossPlan, plan_ctc_loss
from hypothesis import given, settings
from hypothesis import strategies as st
from inputs import least_workspace


def plan_for_gpu(*shape, **options):
    return plan_ctc_loss(*shape, device="cuda:0", **options)


@pytest.mark.parametrize(("labels", "several"), [(0, False), (391, False), (392, True)])
def test_long_targets_get_several_blocks(labels, several):
    plan = plan_for_gpu(2000, 400, labels, 30, memory_limit=2**40)
    assert (plan.parallel["label"] > 1) == several
    assert (plan.parallel["batch"], plan.serial) == (2000, {"batch": 1, "time": 1})


def test_the_default_limit_gives_way_only_where_it_must():
    assert plan_for_gpu(1, 180_000, 50_000, 32).workspace_bytes <= 2**30
    huge = 1, 10**7, 10**6, 32
    assert 2**30 < plan_for_gpu(*huge).workspace_bytes <= 8 * least_workspace(plan_for_gpu, *huge)


@settings(max_examples=100)
@given(*[st.integers(0, 5000)] * 3, st.integers(1, 5000), st.booleans(), st.floats(1, 100))
def test_a_plan_keeps_its_limit_and_can_be_stored(items, frames, labels, classes, grad, room):
    shape = items, frames, labels, classes
    limit = int(room * least_workspace(plan_for_gpu, *shape, grad=grad))
    plan = plan_for_gpu(*shape, grad=grad, memory_limit=limit)
    assert plan.workspace_bytes <= limit
    for stored in (pickle.loads(pickle.dumps(plan)), LossPlan.from_json(plan.to_json())):
        assert (stored, stored.workspace_bytes) == (plan, plan.workspace_bytes)
    *stages, total = map(int, re.findall(r"\.\d+ +(\d+)$", str(plan), re.MULTILINE))
    assert sum(stages) == total == plan.workspace_bytes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"partials": "float16"}, "partials is float16"),
        ({"measure": True}, "measure is for plans on the CPU"),
        ({"constraints": {"parallel": {"time": 3}}}, "parallel.time is 3"),
        ({"constraints": {"parallel": {"label": 2}}}, "need 3 blocks"),
        ({"constraints": {"parallel": {"batch": 1}, "serial": {"batch": 2}}}, "cover the 4 items"),
        ({"constraints": {"serial": {"batch": 3}}}, "group of the 4 items empty"),
    ],
)
def test_what_a_gpu_cannot_do_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        plan_for_gpu(4, 2000, 900, 5, **options)


def test_an_unknown_device():
    with pytest.raises(ValueError, match="device is 'tpu'"):
        plan_ctc_loss(1, 1, 1, 2, device="tpu")


def test_no_back_end_leaves_the_rest_working(tmp_path):
    code = "import ctckit; print(ctckit.info()['cuda'], ctckit.ctc_loss([[0.0]], []).loss)"
    environment = os.environ | {"CTCKIT_CUDA_LIBRARY": str(tmp_path / "absent.so")}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed == "False 0.0\n"
