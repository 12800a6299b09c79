"""A join, a negation and a sum, with a claimed total for each shop."""

from collections import Counter

from gndbench.inputs.files import check_argv, write_model, write_population
from gndbench.inputs.job import PLANTED, VIOLATED, Facts, Job, Json, miscount
from gndbench.inputs.long_form import atom, entity_type, fact_type, model_of, unique, value_type
from gndbench.inputs.peers import write_clingo_peer, write_sql_peer


def sales_model() -> Json:
    revenue = {
        "body": [
            atom("sale_line", sale="$s", shop="$h", item="$i", units="$u"),
            atom("item_price", item="$i", price="$p"),
        ],
        "negate": [atom("sale_void", sale="$s")],
        "aggregate": {
            "fn": "sum",
            "of": {"fn": "mul", "args": ["$u", "$p"]},
            "over": ["$s"],
            "as": "$total",
        },
        "head": {"shop": "$h", "total": "$total"},
    }
    return model_of(
        [
            *entity_type("sale", "Integer"),
            *entity_type("shop", "Integer"),
            *entity_type("item", "Integer"),
            *(value_type(name, "Integer") for name in ("units", "price", "total")),
        ],
        [
            fact_type("sale_line", "{sale} at {shop} is of {item} in {units}"),
            fact_type("sale_void", "{sale} is void"),
            fact_type("item_price", "{item} has {price}", unique("one_price", "item")),
            fact_type("shop_revenue", "{shop} took {total}", rule=revenue),
        ],
    )


AGGREGATE_SQL = """
CREATE TABLE computed AS
  SELECT shop, sum(units * price) AS total
  FROM sale_line JOIN item_price USING (item) ANTI JOIN sale_void USING (sale)
  GROUP BY shop;
SELECT 'computed', count(*) FROM computed
UNION ALL SELECT 'missing', count(*) FROM (FROM computed EXCEPT FROM shop_revenue)
UNION ALL SELECT 'surplus', count(*) FROM (FROM shop_revenue EXCEPT FROM computed);
"""

AGGREGATE_CLINGO = """
takings(H, S, U * P) :- sale_line(S, H, I, U), item_price(I, P), not sale_void(S).
trading(H) :- takings(H, _, _).
computed(H, T) :- trading(H), T = #sum { A, S : takings(H, S, A) }.
size(computed, N) :- N = #count { H : computed(H, _) }.
size(missing, N) :- N = #count { H, T : computed(H, T), not shop_revenue(H, T) }.
size(surplus, N) :- N = #count { H, T : shop_revenue(H, T), not computed(H, T) }.
#show size/2.
"""


def aggregate(job: Job) -> Json:
    rng, groups = job.rng, job.size // 100 + 5
    prices = {item: rng.randint(1, 500) for item in range(groups)}
    sales = [
        (sale, rng.randrange(groups), rng.randrange(groups), rng.randint(1, 20))
        for sale in range(job.size)
    ]
    void = set(rng.sample(range(job.size), job.size // 20))
    truth: Counter[int] = Counter()
    for sale, shop, item, units in sales:
        if sale not in void:
            truth[shop] += units * prices[item]
    model = sales_model()
    facts: Facts = {
        "sale_line": list(sales),
        "sale_void": [(sale,) for sale in sorted(void)],
        "item_price": list(prices.items()),
        "shop_revenue": miscount(job, truth),
    }
    write_model(job, model)
    return {
        "argv": check_argv(write_population(job, "state", model, facts)),
        "exit_code": VIOLATED,
        "input_facts": sum(map(len, facts.values())),
        "counts": {"computed": len(truth), "missing": PLANTED, "surplus": PLANTED},
        "missing_rows": sorted(truth.items() - facts["shop_revenue"]),
        "peers": write_sql_peer(job, model, facts, AGGREGATE_SQL)
        | write_clingo_peer(job, facts, AGGREGATE_CLINGO),
    }
