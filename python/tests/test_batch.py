import dataclasses
import os

import pytest
from conftest import APPROVALS, command

from gnd import batch

MODEL = APPROVALS / "model.orm.yaml"


@pytest.fixture
def folder(tmp_path):
    state = (APPROVALS / "state.pop.yaml").read_text()
    (tmp_path / "good.yaml").write_text(state)
    (tmp_path / "été.yaml").write_text(state.replace("status: draft", "status: lost"))
    (tmp_path / "torn.json").write_text("{")
    return tmp_path


@pytest.mark.parametrize("model", [MODEL, APPROVALS / "state.pop.yaml"])
def test_the_bytes_equal_the_command(model, folder):
    payload = batch.build_batch_payload(batch.check_population_directory(model, folder))
    expected = command("check", model, "--populations", folder, "--format", "json")
    assert batch.canonical_batch_bytes(payload) == expected


def test_the_result_is_frozen_rows(folder):
    result = batch.check_population_directory(MODEL, folder)
    assert [row.exit_code for row in result.rows] == [0, 3, 1]
    assert result.rows[2].failing_constraints == ("fact_types[expense_has_status].constraints[1]",)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.aggregate_exit = 0


def test_exits_without_a_payload_raise(tmp_path):
    with pytest.raises(batch.BatchUsageError):
        batch.check_population_directory(MODEL, tmp_path)
    with pytest.raises(batch.BatchMissingError):
        batch.check_population_directory(MODEL, tmp_path / "missing")
    with pytest.raises(batch.BatchIOError):
        batch.check_population_directory(MODEL, MODEL)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_run_a_batch(folder):
    batch.check_population_directory(MODEL, folder)
    if (child := os.fork()) == 0:
        try:
            os._exit(batch.check_population_directory(MODEL, folder).aggregate_exit)
        finally:
            os._exit(99)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 3
