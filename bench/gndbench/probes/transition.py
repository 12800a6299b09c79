"""`api.transition` on loaded objects. The reference's package runs this too."""

import json
import sys
from pathlib import Path

from gnd import api
from gnd.model import load_model
from gnd.population import load_population

from gndbench.probes import race

folder = Path(sys.argv[1])
model = load_model(folder / "model.orm.yaml")
state = load_population(folder / "state.pop.yaml", model=model)
steps = json.loads((folder / "plan-draft-2.steps.json").read_text())
race(call=lambda: api.transition(model, state, steps)["exit_code"] == 0)
