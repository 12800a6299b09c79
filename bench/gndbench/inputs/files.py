"""Writers for models, populations and plans."""

import csv
import json
import re
import sqlite3
import subprocess
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from gndbench.inputs.job import Facts, Job, Json
from gndbench.inputs.long_form import role_names

MODEL_FILE = "model.orm.yaml"

Roles = dict[str, list[str]]


def write_lines(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)


def write_json(path: Path, document: Json) -> None:
    write_lines(path, [json.dumps(document, indent=2)])


def yaml_lines(mapping: Json) -> Iterable[str]:
    """Block YAML for mappings and lists of mappings, with anything short kept on one line."""
    for key, value in mapping.items():
        flow = json.dumps(value)
        if len(flow) > 60 and isinstance(value, dict):
            yield f"{key}:"
            yield from (f"  {line}" for line in yaml_lines(value))
        elif len(flow) > 60 and isinstance(value, list) and isinstance(value[0], dict):
            yield f"{key}:"
            for item in value:
                for index, line in enumerate(yaml_lines(item)):
                    yield f"    {line}" if index else f"  - {line}"
        else:
            yield f"{key}: {flow}"


def write_model(job: Job, model: Json) -> None:
    write_lines(job.out / MODEL_FILE, yaml_lines(model))


def json_population(header: Json, roles: Roles, facts: Facts) -> Iterable[str]:
    yield f'{{"population":{json.dumps(header)},"facts":{{'
    for index, (name, rows) in enumerate(facts.items()):
        yield f'{"," if index else ""}"{name}":['
        template = "{{" + ",".join(f'"{role}":{{}}' for role in roles[name]) + "}}"
        yield ",\n".join(template.format(*map(json.dumps, row)) for row in rows) + "]"
    yield "}}"


def write_population(job: Job, stem: str, model: Json, facts: Facts) -> str:
    """Write a population that covers every relation in `facts`, and return its relative path."""
    name = f"{stem}.pop.json"
    header = {"model": MODEL_FILE, "source": "synthetic", "covers": list(facts)}
    write_lines(job.out / name, json_population(header, role_names(model), facts))
    return name


def write_csv(folder: Path, roles: Roles, facts: Facts) -> None:
    folder.mkdir()
    for name, rows in facts.items():
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([roles[name], *rows])


def write_sqlite(path: Path, roles: Roles, facts: Facts) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        for name, rows in facts.items():
            database.execute(f"CREATE TABLE {name} ({', '.join(roles[name])})")
            marks = ", ".join("?" * len(roles[name]))
            database.executemany(f"INSERT INTO {name} VALUES ({marks})", rows)


def write_walk(job: Job, pre: str, steps: list[Json], *flags: str) -> Json:
    """Write the plan, and its first step alone, which stands for the cost of loading."""
    command = [str(job.gnd), "validate", MODEL_FILE, "--trace"]
    trace = subprocess.run(command, cwd=job.out, capture_output=True, text=True, check=False)
    digests = dict(re.findall(r"(model_digest|operations_digest)\s+(sha256:\w{64})", trace.stdout))
    if len(digests) != 2:
        raise ValueError(f"gnd validate printed no digests:\n{trace.stdout}{trace.stderr}")
    header = {"steps_schema": 1, "model": MODEL_FILE, **digests}
    write_json(job.out / "walk.steps.json", {**header, "steps": steps})
    write_json(job.out / "first.steps.json", {**header, "steps": steps[:1]})
    return {
        "argv": check_argv("--pre", pre, "--steps", "walk.steps.json", "--summary", *flags),
        "first_argv": check_argv("--pre", pre, "--steps", "first.steps.json", "--summary", *flags),
        "steps": len(steps),
    }


def check_argv(*arguments: str) -> list[str]:
    return ["check", MODEL_FILE, *arguments, "--format", "json"]
