use firma_state::{Output, State, StoredObject};
use firma_value::schema::{Attribute, Block, Schema};
use firma_value::{Marks, Number, Path, Type, Value};

use crate::sample::{address, object, provider, state};

#[test]
fn a_failed_replacement_restores_the_deposed_object() {
    let (mut changed, a) = (state("old"), address("terraform_data.a"));
    let key = changed.depose(&a).unwrap();
    assert_eq!(changed.current(&a), None);
    assert_eq!(changed.depose(&a), None);
    assert!(changed.restore(&a, &key));
    assert_eq!(changed, state("old"));
}

#[test]
fn restoring_never_overwrites_the_current_object() {
    let (mut changed, a) = (state("old"), address("terraform_data.a"));
    let key = changed.depose(&a).unwrap();
    changed.set_current(&a, &provider(), object("new"));
    assert!(!changed.restore(&a, &key));
    assert_eq!(
        changed.remove_object(&a, Some(&key)).unwrap().id().unwrap(),
        "old"
    );
    assert_eq!(changed, state("new"));
}

#[test]
fn the_last_object_takes_its_resource_with_it() {
    let mut changed = state("x");
    changed.remove_object(&address("terraform_data.a"), None);
    assert_eq!(changed, State::default());
}

#[test]
fn a_move_needs_a_free_address() {
    let mut changed = state("x");
    let [a, b, c] = [
        "terraform_data.a",
        "terraform_data.a[0]",
        "module.m.terraform_data.c",
    ]
    .map(address);
    changed.set_current(&b, &provider(), object("y"));
    assert!(!changed.move_instance(&a, &b));
    assert!(changed.move_instance(&a, &c));
    assert!(!changed.move_instance(&a, &address("terraform_data.d")));
    let addresses: Vec<_> = changed.instances().map(|(address, ..)| address).collect();
    assert_eq!(addresses, [b, c]);
}

#[test]
fn the_order_of_dependencies_is_not_content() {
    let depending = |names: [&str; 2]| StoredObject {
        dependencies: names.map(|name| name.parse().unwrap()).into(),
        ..object("x")
    };
    assert_eq!(depending(["a.a", "b.b"]), depending(["b.b", "a.a"]));
    assert_ne!(depending(["a.a", "b.b"]), depending(["a.a", "c.c"]));
}

#[test]
fn a_value_is_stored_with_its_sensitive_paths() {
    let block = Block::of_attributes([("id", Attribute::computed(Type::String))]);
    let schema = Schema { version: 2, block };
    let marked = |marks| Value::object([("id", Value::string("hunter2").with_marks(marks))]);
    let stored = StoredObject::encode(&marked(Marks::SENSITIVE), &schema).unwrap();
    assert_eq!(stored.sensitive_paths, [Path::attribute("id")]);
    assert_eq!(stored.id(), None);
    assert!(!format!("{stored:?}").contains("hunter2"));
    assert_eq!(stored.decode(&schema), Ok(marked(Marks::SENSITIVE)));
    assert!(StoredObject::encode(&marked(Marks::EPHEMERAL), &schema).is_err());
    assert!(
        stored
            .decode(&Schema {
                version: 3,
                ..schema
            })
            .is_err()
    );
}

#[test]
fn an_output_is_one_that_can_be_written() {
    assert!(Output::new(&Value::number(Number::INFINITY), false).is_err());
    let partly = Value::tuple([Value::bool(true).with_marks(Marks::SENSITIVE)]);
    assert!(Output::new(&partly, false).unwrap().is_sensitive());
}
