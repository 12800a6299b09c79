import pytest

from gnd import api


def sentences(model, *rows, **options):
    document = {"format_version": 2, "facts": {"earns": [{"who": a, "pay": b} for a, b in rows]}}
    told = api.verbalize(model, document, **options)
    assert (told["exit_code"], told["error"]) == (0, None)
    return [(row["fact_ref"]["index"], row["sentence"]) for row in told["rows"]]


def test_rows_come_in_token_order_and_print_as_python_does(secret):
    rows = [("z'\\\n\x01é", 1.0), ("a", 9), ("a", 1e21), ({"$opaque": "x"}, 2), ("a", 9)]
    assert sentences(secret, *rows, unredacted=True) == [
        (3, "'[opaque: x]' earns '2'."),
        (2, "'a' earns '1e+21'."),
        (1, "'a' earns '9'."),
        (4, "'a' earns '9'."),
        (0, r"'z\'\\\n\x01é' earns '1.0'."),
    ]


def test_hidden_values_are_blanked(secret):
    assert sentences(secret, ("a", 9)) == [(0, "'a' earns '[REDACTED INSTANCE DETAIL]'.")]


@pytest.mark.parametrize(
    ("inverse", "sentence"),
    [("goes to", "'9' goes to 'a'."), ("{P:pay} for {N:who}!", "'9' for 'a'!")],
)
def test_an_inverse_reading_follows(secret, inverse, sentence):
    secret["fact_types"][0]["inverse_reading"] = inverse
    assert sentences(secret, ("a", 9), unredacted=True) == [(0, "'a' earns '9'."), (0, sentence)]


@pytest.mark.parametrize("inverse", ["{Pay} of {Name}", "{P:pay} only", "{P:pay} {N:nobody}"])
def test_any_other_inverse_reading_is_refused(secret, inverse):
    secret["fact_types"][0]["inverse_reading"] = inverse
    assert api.verbalize(secret, {"facts": {"earns": [{"who": "a", "pay": 1}]}})["exit_code"] == 3


def test_bad_input_never_raises(model):
    for told in (api.verbalize(1, 2), api.verbalize(model, "missing.yaml")):
        assert (told["rows"], told["exit_code"], told["error"]["kind"]) == ([], 3, "input")
