"""A one-row `update` of a session, and a fresh check of the same loaded state."""

import sys
from itertools import count
from pathlib import Path

import gnd

from gndbench.probes import race

folder = Path(sys.argv[1])
model = gnd.load_model(folder / "model.orm.yaml")
state = gnd.load_population(folder / "pre.pop.json", model=model)
session = gnd.EvaluationSession(model)
session.check(state)
turns = count()


def update() -> bool:
    """Gives a crate a second weight, which breaks a key and a claimed sum, or takes it back."""
    crate, undo = divmod(next(turns), 2)
    rows = {"crate_weight": [{"crate": crate % 5000, "kg": 101}]}
    payload = session.update(remove=rows) if undo else session.update(add=rows)
    return bool(payload["exit_code"] == (0 if undo else 1))


race(update=update, fresh=lambda: gnd.api.check(model, state)["exit_code"] == 0)
