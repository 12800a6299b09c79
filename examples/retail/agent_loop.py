"""A host's loop around a gate. A scripted model is denied, reads the reason, and repairs its call.

Run it with `python agent_loop.py`. For a real model, replace `ScriptedModel.reply` with a request
that offers `gate.model.schema("anthropic-tools")`; the gate takes the SDK's blocks as they are.
"""

from pathlib import Path
from typing import Any

import gnd

HERE = Path(__file__).parent

Call = dict[str, Any]


def tool_use(name: str, **arguments: str) -> Call:
    return {"type": "tool_use", "name": name, "input": arguments}


class ScriptedModel:
    """Chooses its next call from the last tool result alone."""

    cancel = tool_use("cancel_pending_order", order_id="#W1001", reason="no longer needed")

    def reply(self, result: str | None) -> Call | None:
        if result is None or result.startswith("Done: find_user_id_by_email"):
            return self.cancel
        if "Identify the customer first" in result:
            return tool_use("find_user_id_by_email", email="ada.park@example.com")
        return None


def customer_agrees(call: Call) -> bool:
    """Stands in for the host's own prompt. The model has no way to answer it."""
    print(f"host:  {call['name']} {call['input']}? The customer says yes.")
    return True


def run_tool(call: Call) -> str:
    """Stands in for the real side effect."""
    return f"Done: {call['name']}"


def handle(gate: gnd.Gate, call: Call) -> str:
    """The tool's result, or the reason why the tool was not run."""
    decision = gate.apply(call)
    needs_only_a_yes = [reason["rule"] for reason in decision.reasons] == ["user_confirmed"]
    if needs_only_a_yes and customer_agrees(call):
        gate.observe(add={"confirmed": [{"call": gate.call_id(call)}]})
        decision = gate.apply(call)
    return run_tool(call) if decision else str(decision)


def main() -> None:
    conversation: dict[str, Any] = {"facts": {"session_user": [], "confirmed": []}}
    gate = gnd.Gate(HERE / "model.orm.yaml", [HERE / "store.pop.json", conversation])
    model, result = ScriptedModel(), None
    while call := model.reply(result):
        print(f"model: {call['name']} {call['input']}")
        result = handle(gate, call)
        print(f"tool:  {result}\n")
    [order] = gate.query('order_status("#W1001", $status)')
    print(f"#W1001 is {order['status']}")


if __name__ == "__main__":
    main()
