import pytest
from conftest import ROOT, command, edges, ordered, printed

import gnd

BOOKS = [ROOT / "examples/bookrec" / name for name in ("model.orm.yaml", "good.pop.yaml")]


def test_derive_equals_the_command_and_passes_as_a_claim():
    derived = gnd.derive(*BOOKS)
    assert ordered(derived) == ordered(printed("derive", *BOOKS))
    assert {"reader": "ana", "book": "Jane Eyre"} in derived["facts"]["eligible"]
    assert gnd.api.check(BOOKS[0], derived)["exit_code"] == 0


def test_query_gives_bindings(graph):
    chain = edges((0, 1), (1, 2))
    assert gnd.query(graph, chain, "path(0, $to)") == [{"to": 1}, {"to": 2}]
    assert gnd.query(graph, chain, "path(0, 2)") == [{}]
    assert gnd.query(graph, chain, "path(2, 0)") == []


def test_a_misspelt_name_raises_with_the_nearest(graph):
    with pytest.raises(gnd.errors.RequestError, match="path"):
        gnd.query(graph, edges(), "pth(0, $to)")
    with pytest.raises(gnd.errors.RequestError, match="path"):
        gnd.derive(graph, edges(), only="pth")


def test_unknown_is_not_empty(graph):
    uncovered = {"facts": {"root": []}}
    with pytest.raises(gnd.errors.UndecidedError):
        gnd.query(graph, uncovered, "path(0, $to)")
    with pytest.raises(gnd.errors.UndecidedError):
        gnd.derive(graph, uncovered)


@pytest.mark.parametrize(("book", "holds"), [("Jane Eyre", True), ("Emma", False)])
def test_explain_equals_the_command(book, holds):
    atom = f'eligible("ana", "{book}")'
    explanation = gnd.explain(*BOOKS, atom)
    assert explanation["holds"] is holds
    assert explanation.pop("text").strip() == command("explain", *BOOKS, atom).decode().strip()
    assert ordered(explanation) == ordered(printed("explain", *BOOKS, atom))
