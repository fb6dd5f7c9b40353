"""The readers of azurerm's and google's code, on small made-up providers.

Run with `python -B -m unittest discover -s scripts/facts/tests -t scripts/facts`.
"""

import tempfile
import unittest
from pathlib import Path

from generate import azurerm, go_source, google
from generate.go_resource import Resource, from_sdk

REQUIRED = {"type": "string", "required": True}
OPTIONAL = {"type": "string", "optional": True}
COMPUTED = {"type": "string", "computed": True}

DEFINITION = """
func thing() *Resource {
	return &Resource{
		Create: resourceThingCreate,
		Read:   resourceThingRead,
		Update: resourceThingUpdate,
	}
}
"""

IDS = """
type ShelfId struct {
	Subscription string
	Shelf        string
}

func ParseShelfID(input string) (*ShelfId, error) {
	return nil, nil
}

func (id ShelfId) ID() string {
	return fmt.Sprintf("/subscriptions/%s/shelves/%s", id.Subscription, id.Shelf)
}

func NewBookID(subscription, shelf, name string) BookId {
	return BookId{Subscription: subscription, Shelf: shelf, Name: name}
}

func (id BookId) ID() string {
	form := "/subscriptions/%s/SHELVES/%s/books/%s"
	return fmt.Sprintf(form, id.Subscription, id.Shelf, id.Name)
}
"""
CHECK = 'return tf.ImportAsExistsError("thing", id.ID())'
CHILD = [
    'shelf, err := ParseShelfID(d.Get("shelf_id").(string))',
    'name := d.Get("name").(string)',
    "id := NewBookID(shelf.Subscription, shelf.Shelf, name)",
    CHECK,
    "d.SetId(id.ID())",
]


def function(name: str, lines: list[str]) -> str:
    return f"func {name}(d *ResourceData, meta any) error {{\n" + "".join(f"\t{line}\n" for line in lines) + "}\n"


class Case(unittest.TestCase):
    def resource(self, attributes: dict, others: str, **steps: list[str]) -> Resource:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        functions = "".join(function(f"resourceThing{step.title()}", lines) for step, lines in steps.items())
        (self.folder / "thing.go").write_text(DEFINITION + others + functions)
        return from_sdk("thing", {"attributes": attributes}, go_source.package(self.folder), "thing")


class Azurerm(Case):
    def study(self, create: list[str], shelves: str = "shelves") -> tuple:
        attributes = {"name": OPTIONAL, "shelf": REQUIRED, "shelf_id": REQUIRED}
        resource = self.resource(attributes, IDS.replace("SHELVES", shelves), create=create)
        naming = azurerm.naming_of(self.folder, resource)
        return naming.id and azurerm.id_entry(resource, naming.id), naming.repeat, naming.arguments

    def test_a_child_is_named_after_its_parent(self) -> None:
        self.assertEqual(self.study(CHILD), ({"template": "{shelf_id}/books/{name}"}, "refused", ["shelf_id", "name"]))

    def test_a_parent_that_is_spelled_otherwise_gives_no_template(self) -> None:
        self.assertEqual(self.study(CHILD, "Shelves"), (None, "refused", ["shelf_id", "name"]))

    def test_the_subscription_comes_from_a_data_source_and_a_repeat_needs_the_check(self) -> None:
        new = 'id := NewBookID(meta.Account.SubscriptionId, d.Get("shelf").(string), "default")'
        lookup, repeat, _ = self.study([new, f"// {CHECK}", "d.SetId(id.ID())"])
        self.assertEqual(
            lookup["data_source"]["id"], "/subscriptions/{subscription_id}/shelves/{self.shelf}/books/default"
        )
        self.assertIsNone(repeat)

    def test_a_fallback_for_an_empty_name_makes_the_name_a_key(self) -> None:
        create = [*CHILD[:2], 'if name == "" {', "\tname = uuid.New()", "}", *CHILD[2:]]
        self.assertEqual(self.study(create)[1:], ("refused", ["shelf_id", "name"]))

    def test_any_other_change_to_the_name_gives_nothing(self) -> None:
        for change in (["if isTaken {", "\tname = uuid.New()", "}"], ['name += "-1"'], ["name = suffixed(name)"]):
            with self.subTest(change):
                self.assertEqual(self.study([*CHILD[:2], *change, *CHILD[2:]]), (None, None, []))

    def test_later_arguments_are_read_between_two_writes_and_can_be_updated(self) -> None:
        create = ['d.Get("a")', "c.Create(ctx, id)", 'd.Get("a"), d.Get("b"), d.Get("c")', "c.Update(ctx, id)"]
        update = ['d.Get("a"), d.Get("b"), d.Get("d")']
        resource = self.resource(dict.fromkeys("abcd", OPTIONAL), "", create=[*create, 'd.Get("d")'], update=update)
        self.assertEqual(resource.later_arguments(azurerm.WRITE), ["b"])


class Google(Case):
    def study(
        self, method: str, url: str, name: dict = REQUIRED, extra: str = "", replace: str = "ReplaceVars"
    ) -> tuple:
        own = "shelves/{{name}}"
        create = [
            "// Type: MMv1",
            f'url, err := tpgresource.ReplaceVars(d, config, "{url}")',
            f'Method: "{method}",',
            extra,
            f'id, err := tpgresource.{replace}(d, config, "{own}")',
            "d.SetId(id)",
        ]
        read = [f'url, err := tpgresource.ReplaceVars(d, config, "{own}")', "return HandleNotFoundError(err)"]
        resource = self.resource({"name": name}, "", create=create, read=read)
        facts = google.facts(self.folder, resource, None)
        return facts.id, [entry["repeat"] for entry in facts.create]

    def test_a_create_under_a_chosen_name_is_refused(self) -> None:
        expected = ([{"template": "shelves/{name}"}], ["refused"])
        self.assertEqual(self.study("POST", "shelves?id={{name}}"), expected)
        self.assertEqual(self.study("POST", "shelves", extra='d.Get("name")'), expected)
        self.assertEqual(self.study("PUT", "shelves/{{name}}"), expected)

    def test_a_patch_of_the_object_overwrites(self) -> None:
        self.assertEqual(self.study("PATCH", "shelves/{{name}}")[1], ["overwrites"])

    def test_a_name_from_the_server_gives_nothing(self) -> None:
        self.assertEqual(self.study("POST", "shelves", COMPUTED), ([], []))
        self.assertEqual(self.study("POST", "shelves?id={{name}}", OPTIONAL, 'd.Set("name", res["name"])'), ([], []))

    def test_an_action_or_an_unsent_name_is_not_repeated(self) -> None:
        self.assertEqual(self.study("POST", "shelves/{{name}}:run")[1], [])
        self.assertEqual(self.study("POST", "shelves")[1], [])

    def test_a_shortened_argument_gives_no_template(self) -> None:
        self.assertEqual(self.study("PUT", "shelves/{{name}}", replace="ReplaceVarsForId")[0], [])
