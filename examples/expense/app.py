"""An expense book that checks its own data after each change, and undoes one that breaks a rule."""

from decimal import Decimal
from pathlib import Path
from typing import Any

import gnd

Rows = dict[str, list[dict[str, Any]]]

MODEL = gnd.load_model(Path(__file__).with_name("model.orm.yaml"))


class Book:
    def __init__(self, facts: Rows) -> None:
        self.facts = facts
        self.session = gnd.EvaluationSession(MODEL)
        report = self.session.check({"facts": facts})
        if report["exit_code"] != 0:
            raise ValueError(f"the opening data is {report['outcome']}")

    def change(self, what: str, add: Rows, remove: Rows | None = None) -> None:
        """Makes a change that adds only new rows and removes only present ones."""
        remove = remove or {}
        report = self.session.update(add=add, remove=remove, rule_ids=True)
        if report["exit_code"] == 0:
            self.store(add, remove)
            print(f"kept     {what}")
        elif report["exit_code"] == 3:
            # Rows that do not load never reach the session, so there is nothing to undo.
            print(f"refused  {what}: {', '.join(it['rule_id'] for it in report['issues'])}")
        else:
            self.session.update(add=remove, remove=add)
            remedies = (it["remedy"] for it in report["verdicts"] if it["verdict"] == "fail")
            print(f"undone   {what}: {' '.join(filter(None, remedies)) or report['outcome']}")

    def store(self, add: Rows, remove: Rows) -> None:
        for name, rows in self.facts.items():
            rows[:] = [row for row in rows if row not in remove.get(name, [])] + add.get(name, [])


def claim(expense: int, claimant: str, amount: str) -> Rows:
    row = {"expense": expense, "claimant": claimant, "team": "sales", "amount": Decimal(amount)}
    return {"claim": [row]}


def approval(expense: int, approver: str) -> Rows:
    return {"approval": [{"expense": expense, "approver": approver}]}


def budget(amount: int) -> Rows:
    return {"budget": [{"team": "sales", "amount": amount}]}


def main() -> None:
    book = Book(budget(500) | claim(1, "carol", "320.10") | approval(1, "alice"))
    book.change("dan claims 179.905", claim(2, "dan", "179.905"))
    book.change("dan claims 179.91", claim(2, "dan", "179.91"))
    book.change("dan approves it", approval(2, "dan"))
    book.change("alice approves it", approval(2, "alice"))
    book.change("the budget goes up to 600", add=budget(600), remove=budget(500))
    book.change("alice approves it", approval(2, "alice"))
    print(f"{len(book.facts['approval'])} expenses are approved")


if __name__ == "__main__":
    main()
