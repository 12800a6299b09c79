"""Help-desk states: one large one, or a folder of small ones."""

from pathlib import Path

from gndbench.inputs.files import check_argv, write_csv, write_model, write_population, write_sqlite
from gndbench.inputs.help_desk import (
    MAX_COST,
    MAX_WORKLOAD,
    PLANTABLE,
    STATES,
    help_desk_facts,
    help_desk_model,
)
from gndbench.inputs.job import PLANTED, VIOLATED, Job, Json
from gndbench.inputs.long_form import constraint_refs, role_names
from gndbench.inputs.peers import write_sql_peer

BATCH_FACTS = 80

SNAPSHOT_SQL = f"""
CREATE MACRO crowded(relation, role, most) AS TABLE
  SELECT role FROM query_table(relation) GROUP BY role HAVING count(*) > most;
WITH RECURSIVE waits(blocker, blocked) AS (
  FROM ticket_blocks
  UNION
  SELECT w.blocker, b.blocked FROM waits w JOIN ticket_blocks b ON b.blocker = w.blocked
), tickets AS (
  SELECT ticket FROM ticket_cost UNION SELECT ticket FROM ticket_opened
  UNION SELECT ticket FROM ticket_owner UNION SELECT ticket FROM ticket_reviewer
  UNION SELECT blocker FROM ticket_blocks UNION SELECT blocked FROM ticket_blocks
), workers AS (
  SELECT worker FROM ticket_owner UNION SELECT worker FROM ticket_reviewer
), costs AS (
  SELECT cost FROM ticket_cost UNION SELECT budget FROM team_budget
)
SELECT 'one_state', count(*) FROM crowded(ticket_state, ticket, 1)
UNION ALL SELECT 'one_cost', count(*) FROM crowded(ticket_cost, ticket, 1)
UNION ALL SELECT 'one_opening', count(*) FROM crowded(ticket_opened, ticket, 1)
UNION ALL SELECT 'one_owner', count(*) FROM crowded(ticket_owner, ticket, 1)
UNION ALL SELECT 'one_team', count(*) FROM crowded(worker_team, worker, 1)
UNION ALL SELECT 'one_budget', count(*) FROM crowded(team_budget, team, 1)
UNION ALL SELECT 'workload', count(*) FROM crowded(ticket_owner, worker, {MAX_WORKLOAD})
UNION ALL SELECT 'has_state', count(*) FROM tickets ANTI JOIN ticket_state USING (ticket)
UNION ALL SELECT 'has_team', count(*) FROM workers ANTI JOIN worker_team USING (worker)
UNION ALL SELECT 'known_state', count(*) FROM ticket_state WHERE state NOT IN {STATES}
UNION ALL SELECT 'cost_range', count(*) FROM costs WHERE cost NOT BETWEEN 1 AND {MAX_COST}
-- Every planted cycle has three tickets.
UNION ALL SELECT 'no_deadlock', count(*) // 3 FROM waits WHERE blocker = blocked
UNION ALL SELECT 'reviewed_is_owned', count(*)
  FROM ticket_reviewer ANTI JOIN ticket_owner USING (ticket)
UNION ALL SELECT 'within_budget', count(*)
  FROM ticket_owner JOIN worker_team USING (worker) JOIN team_budget USING (team)
  JOIN ticket_cost USING (ticket) WHERE cost > budget
UNION ALL SELECT 'no_self_review', count(*)
  FROM ticket_owner JOIN ticket_reviewer USING (ticket, worker);
"""


def snapshot(job: Job) -> Json:
    model = help_desk_model()
    broken = PLANTABLE * PLANTED
    facts = help_desk_facts(job.rng, model, job.size, broken)
    refs = constraint_refs(model)
    write_model(job, model)
    return {
        "argv": check_argv(write_population(job, "state", model, facts)),
        "exit_code": VIOLATED,
        "input_facts": job.size,
        "counts": {rule: broken.count(rule) for rule in refs},
        "failing_constraints": [ref for rule, ref in refs.items() if rule in broken],
        "peers": write_sql_peer(job, model, facts, SNAPSHOT_SQL),
    }


def batch(job: Job) -> Json:
    model = help_desk_model()
    write_model(job, model)
    violated = {}
    for index in range(job.size):
        broken = [PLANTABLE[index // 10 % len(PLANTABLE)]] if index % 10 == 0 else []
        facts = help_desk_facts(job.rng, model, BATCH_FACTS, broken)
        path = write_population(job, f"populations/{index:06}", model, facts)
        if broken:
            violated[Path(path).name] = constraint_refs(model)[broken[0]]
    return {
        "argv": check_argv("--populations", "populations"),
        "exit_code": VIOLATED,
        "input_facts": job.size * BATCH_FACTS,
        "counts": {"accepted": job.size - len(violated), "violated": len(violated)},
        "violated": violated,
    }


def tables(job: Job) -> Json:
    """The snapshot as a population file, a folder of CSV files and a SQLite database."""
    model = help_desk_model()
    facts = help_desk_facts(job.rng, model, job.size, PLANTABLE * PLANTED)
    write_model(job, model)
    write_csv(job.out / "csv", role_names(model), facts)
    write_sqlite(job.out / "state.db", role_names(model), facts)
    return {
        "argv": check_argv(write_population(job, "state", model, facts)),
        "csv_argv": check_argv("csv"),
        "sqlite_argv": check_argv("state.db"),
        "exit_code": VIOLATED,
        "failing_constraints": [
            ref for rule, ref in constraint_refs(model).items() if rule in PLANTABLE
        ],
    }
