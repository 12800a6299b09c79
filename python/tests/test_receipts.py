import copy
import pickle

import pytest
from conftest import APPROVALS

import gnd
from gnd import api

MODEL, STATE = APPROVALS / "model.orm.yaml", APPROVALS / "state.pop.yaml"


def test_a_receipt_changes_no_payload(model, state, plan):
    twin = gnd.load_population(STATE, model=model)
    session = api.EvaluationSession(model)
    for payload, receipt in (
        api.check_with_receipt(model, state),
        session.check_with_receipt(state),
    ):
        assert payload == api.check(model, state)
        payload["verdicts"].clear()
        expected = api.transition(model, state, plan)
        for pre in (state, twin, state):
            assert api.transition(model, pre, plan, pre_receipt=receipt) == expected
            assert session.transition(pre, plan, pre_receipt=receipt) == expected


def test_each_misfit_has_its_reason(model, state, plan):
    def reason(receipt, model=model, pre=state, **options):
        with pytest.raises(api.ReceiptRefused) as caught:
            api.transition(model, pre, plan, pre_receipt=receipt, **options)
        return caught.value.reason

    _, receipt = api.check_with_receipt(model, state)
    document = state.to_dict()
    document["facts"]["expense_has_status"][0]["status"] = "lost"
    broken = gnd.load_population(document, model=model)
    assert reason({}) == "foreign"
    assert reason(receipt, pre=STATE) == "path-inputs"
    assert reason(api.check_with_receipt(model, broken)[1], pre=broken) == "not-reusable"
    assert reason(receipt, references=gnd.references.bind_references(model, root=".")) == "options"
    assert reason(receipt, model=gnd.load_model(MODEL)) == "model-object"
    assert reason(receipt, pre=gnd.load_population(STATE)) == "population-unvalidated"
    assert reason(receipt, pre=broken) == "population-changed"


def test_a_receipt_cannot_be_made_or_copied(model, state):
    _, receipt = api.check_with_receipt(model, state)
    for attempt in (api.CheckReceipt, lambda: pickle.dumps(receipt), lambda: copy.copy(receipt)):
        with pytest.raises(TypeError):
            attempt()
