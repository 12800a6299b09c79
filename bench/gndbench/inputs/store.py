"""A store for the retail example's policy, and calls that the policy allows on it."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from random import Random

from gndbench.inputs.files import write_json, write_lines
from gndbench.inputs.job import Generator, Job, Json

Store = dict[str, list[Json]]

USERS, PRODUCTS, VARIANTS = 500, 50, 12
STATUSES = ("pending", "pending", "delivered", "delivered", "processed")
REQUESTS = ("cancellation", "return_request", "exchange_request", "item_to_return", "item_to_send")
# The roles whose values must differ between copies of a store.
OWN_ROLES = {"user", "email", "last", "address1", "zip", "method", "order", "item", "product"}


def address(rng: Random) -> Json:
    return {
        "address1": f"{rng.randrange(1000)} Sunset Drive",
        "address2": f"Suite {rng.randrange(1000)}",
        "city": f"City {rng.randrange(20)}",
        "state": rng.choice(("CO", "NY", "OR", "TX")),
        "country": "USA",
        "zip": f"{rng.randrange(100_000):05}",
    }


def add_order(rng: Random, store: Store, user: str, method: str) -> None:
    order = {"order": f"#W{len(store['order_user']):07}"}
    store["order_user"].append(order | {"user": user})
    store["order_status"].append(order | {"status": rng.choice(STATUSES)})
    store["order_address"].append(order | address(rng))
    bought = rng.sample(store["variant"], rng.randint(1, 5))
    for position, variant in enumerate(bought):
        line = {"position": position, "item": variant["item"], "price": variant["price"]}
        store["line"].append(order | line)
    amount = round(sum(variant["price"] for variant in bought), 2)
    payment = {"position": 0, "transaction": "payment", "method": method, "amount": amount}
    store["history"].append(order | payment)


def invented_store(rng: Random) -> Store:
    """About as many rows in each fact type as tau-bench's store has."""
    store: Store = defaultdict(list, {name: [] for name in REQUESTS})
    for index in range(PRODUCTS * VARIANTS):
        item, product = {"item": f"{index:010}"}, f"9{index // VARIANTS:09}"
        store["variant"].append(item | {"product": product, "price": rng.randint(1, 99999) / 100})
        if index % 3:
            store["available"].append(item)
    for index in range(USERS):
        user = f"sam_doe_{index:04}"
        store["user_email"].append({"user": user, "email": f"sam.doe{index}@example.com"})
        store["user_name"].append({"user": user, "first": f"Sam{index % 40}", "last": "Doe"})
        store["user_address"].append({"user": user} | address(rng))
        methods = [f"credit_card_{index:07}", f"gift_card_{index:07}"][: 1 + index % 2]
        store["method_owner"] += [{"method": method, "user": user} for method in methods]
        store["gift_balance"] += [{"method": card, "balance": 50} for card in methods[1:]]
        for _ in range(2):
            add_order(rng, store, user, rng.choice(methods))
    return store


def copy_of(row: Json, copy: int) -> Json:
    return {k: f"{v}.{copy}" if copy and k in OWN_ROLES else v for k, v in row.items()}


def store_lines(store: Store, copies: int) -> Iterable[str]:
    yield '{"facts":{'
    for index, (name, rows) in enumerate(store.items()):
        yield f'{"," if index else ""}"{name}":['
        copied = (copy_of(row, copy) for copy in range(copies) for row in rows)
        yield ",\n".join(json.dumps(row, separators=(",", ":")) for row in copied) + "]"
    yield "}}"


def call_id(name: str, arguments: Json) -> str:
    text = json.dumps({"bindings": arguments, "op": name}, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def first(store: Store, name: str, **cells: object) -> Json:
    return next(row for row in store[name] if cells.items() <= row.items())


def allowed_calls(store: Store) -> tuple[str, dict[str, Json]]:
    """A customer with a pending order and a delivered one, and a call of each kind by them."""
    status = {row["order"]: row["status"] for row in store["order_status"]}
    orders: dict[str, dict[str, str]] = defaultdict(dict)
    for row in store["order_user"]:
        orders[row["user"]][status[row["order"]]] = row["order"]
    user = next(user for user, own in orders.items() if {"pending", "delivered"} <= own.keys())
    pending, delivered = orders[user]["pending"], orders[user]["delivered"]
    name, home = first(store, "user_name", user=user), first(store, "user_address", user=user)
    method = first(store, "history", order=delivered, position=0)["method"]
    item = first(store, "line", order=delivered)["item"]
    moved = {role: f"{cell}0" for role, cell in home.items() if role != "user"}
    return user, {
        "get_order_details": {"order_id": pending},
        "cancel_pending_order": {"order_id": pending, "reason": "no longer needed"},
        "modify_pending_order_address": {"order_id": pending} | moved,
        "return_delivered_order_items": {
            "order_id": delivered,
            "item_ids": [item],
            "payment_method_id": method,
        },
        "find_user_id_by_email": {"email": first(store, "user_email", user=user)["email"].upper()},
        "find_user_id_by_name_zip": {
            "first_name": name["first"].upper(),
            "last_name": name["last"],
            "zip": home["zip"],
        },
    }


def write_store(job: Job, store: Store) -> Json:
    write_lines(job.out / "store.pop.json", store_lines(store, job.size))
    user, calls = allowed_calls(store)
    confirmed = [{"call": call_id(name, arguments)} for name, arguments in calls.items()]
    conversation = {"session_user": [{"user": user}], "confirmed": confirmed}
    write_json(job.out / "conversation.json", {"facts": conversation})
    for name, arguments in calls.items():
        write_json(job.out / f"{name}.json", {"name": name, "arguments": arguments})
    return {"calls": calls, "facts": job.size * sum(map(len, store.values()))}


def stores(folder: Path | None) -> Generator:
    """SIZE copies, side by side, of the store in `folder` or else of an invented one."""

    def store(job: Job) -> Json:
        return write_store(job, invented_store(job.rng))

    if folder is None:
        return store
    data = (folder / "store.pop.json").read_bytes()

    def given(job: Job) -> Json:
        return write_store(job, json.loads(data)["facts"])

    given.__name__ = f"store_{hashlib.sha256(data).hexdigest()[:8]}"
    return given
