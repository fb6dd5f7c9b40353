"""How an id is taken apart, on made-up records of creates."""

import unittest
from typing import Any

from generate.awsstudy import protobuf
from generate.awsstudy.forms import form_of
from generate.awsstudy.markers import ACCOUNT

CONFIG = {"name": "zq00001z", "parent": "zq00002z", "groups": ["zq00003z"], "spec": [{"port": 73004}]}


def template(object_id: str, answer: Any = (), unset: frozenset[str] = frozenset()) -> str | None:
    calls = [{"writes": False}, {"writes": True, "answer": answer}]
    form = form_of({"config": CONFIG, "planned": {"kind": "plain"}, "state": {"id": object_id}, "calls": calls}, unset)
    return form.template() if form else None


class Forms(unittest.TestCase):
    def test_arguments_defaults_and_fixed_text(self) -> None:
        self.assertEqual(template("ags-zq00002z/zq00001z:plain,73004"), "ags-{parent}/{name}:{kind},{spec.0.port}")

    def test_an_arn_has_the_account(self) -> None:
        self.assertEqual(template(f"arn:aws:s3::{ACCOUNT}:zq00001z"), "arn:aws:s3::{account_id}:{name}")

    def test_a_hash_or_a_time_has_no_form(self) -> None:
        self.assertIsNone(template("r-zq00001z1225609819"))
        self.assertIsNone(template("zq00001z-20270101230210008700000001"))

    def test_one_item_of_a_list_does_not_stand_for_it(self) -> None:
        self.assertIsNone(template("zq00003z"))

    def test_an_argument_is_preferred_to_its_echo_unless_it_is_unset(self) -> None:
        answer = [(["Role", "RoleName"], "zq00001z")]
        self.assertEqual(template("zq00001z", answer), "{name}")
        self.assertEqual(template("zq00001z", answer, frozenset({"name"})), "{answer.RoleName}")

    def test_a_field_with_a_namesake_gets_its_whole_path(self) -> None:
        answer = [(["Change", "Id"], "zq00008z"), (["Zone", "Id"], "zq00009z")]
        self.assertEqual(template("zq00002z:zq00009z", answer), "{parent}:{answer.Zone.Id}")


class Protobuf(unittest.TestCase):
    def test_a_length_takes_two_bytes_from_128(self) -> None:
        encoded = protobuf.encode({1: "a" * 300, 2: None})
        self.assertEqual(encoded[:3], b"\x0a\xac\x02")
        self.assertEqual(protobuf.decode(encoded + b"\x18\x01"), {1: [b"a" * 300], 3: [1]})
