"""`Gate.check` of an allowed call, and a prebuilt validator on that call's arguments."""

import json
import subprocess
import sys
from pathlib import Path

import gnd
from jsonschema import Draft202012Validator

from gndbench.probes import race

command, model, folder = map(Path, sys.argv[1:])
call = json.loads((folder / "cancel_pending_order.json").read_text())
tools = json.loads(subprocess.check_output([command, "schema", model, "--for", "anthropic-tools"]))
schema = next(tool["input_schema"] for tool in tools if tool["name"] == call["name"])
validator = Draft202012Validator(schema)
gate = gnd.Gate(model, [folder / "store.pop.json", folder / "conversation.json"])
race(gate=lambda: bool(gate.check(call)), jsonschema=lambda: validator.is_valid(call["arguments"]))
