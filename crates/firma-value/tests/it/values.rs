use firma_value::{Bound, Marks, Path, Refinements, Step, Type, Value};

use crate::generate::{any_value, samples};

fn secret(text: &str) -> Value {
    Value::string(text).with_marks(Marks::SENSITIVE)
}

fn unknown_string() -> Value {
    Value::unknown(Type::String)
}

#[test]
fn strings_and_keys_are_normalised() {
    assert_eq!(Value::string("e\u{301}"), Value::string("é"));
    let object = Value::object([("e\u{301}", 1.into()), ("a", 2.into()), ("é", 3.into())]);
    assert_eq!(format!("{object:?}"), r#"{"a": 2, "é": 3}"#);
}

#[test]
fn marks_rise_from_elements_to_their_set() {
    let set = Value::set(
        Type::Dynamic,
        [Value::tuple([secret("a")]), Value::tuple(["a".into()])],
    );
    assert!(set.is_sensitive());
    assert_eq!(set.children(), [Value::tuple(["a".into()])]);
    let into_set = Path::from(vec![
        Step::Element(set.children()[0].clone()),
        Step::Index(0),
    ]);
    assert_eq!(
        set.unmarked().mark_paths([&into_set], Marks::SENSITIVE),
        set
    );
}

#[test]
fn marks_come_off_and_go_back() {
    for value in samples(any_value(), 500) {
        let (bare, marks) = value.unmark_with_paths();
        assert!(!bare.contains_marks());
        assert_eq!(marks.is_empty(), !value.contains_marks());
        assert_eq!(bare.mark_with_paths(&marks), value);
    }
}

#[test]
fn a_part_found_by_path_has_the_marks_around_it() {
    let value = Value::object([("a", Value::tuple(["x".into()]).with_marks(Marks::SENSITIVE))]);
    assert_eq!(
        value.at(&Path::attribute("a").join(Step::Index(0))),
        Some(secret("x"))
    );
    assert_eq!(value.at(&Path::attribute("a").join(Step::Index(1))), None);
}

#[test]
fn debug_hides_what_is_marked() {
    let value = Value::object([("a", secret("hunter2")), ("b", Value::list(Type::Bool, []))]);
    assert_eq!(format!("{value:?}"), r#"{"a": (sensitive), "b": list[]}"#);
}

#[test]
fn unknown_elements_of_a_set_stay_apart() {
    let items = [
        Value::null(Type::String),
        unknown_string(),
        "b".into(),
        unknown_string(),
        "b".into(),
    ];
    let set = Value::set(Type::String, items);
    assert_eq!(
        format!("{set:?}"),
        r#"set["b", unknown(string), unknown(string), null(string)]"#
    );
    assert_eq!(set.length_bounds(), (1, Some(4)));
    assert!(set.length().is_unknown());
    assert_eq!(
        Value::set(Type::String, [unknown_string()]).length(),
        1.into()
    );
}

#[test]
fn equality_has_three_answers() {
    let null = Value::null(Type::Dynamic);
    let list = |item: Value| Value::list(Type::String, ["a".into(), item]);
    let cases = [
        (null.clone(), Value::null(Type::String), Some(true)),
        (1.into(), "1".into(), Some(false)),
        (unknown_string(), "a".into(), None),
        (unknown_string(), 1.into(), Some(false)),
        (unknown_string(), null.clone(), None),
        (unknown_string().not_null(), null, Some(false)),
        (unknown_string().with_prefix("ami-"), "".into(), Some(false)),
        (unknown_string().with_prefix("ami-"), "ami-1".into(), None),
        (Value::dynamic(), 1.into(), None),
        (list(unknown_string()), list("b".into()), None),
        (
            list(unknown_string()),
            Value::list(Type::String, []),
            Some(false),
        ),
        (list(secret("b")), list("b".into()), Some(true)),
        (
            Value::tuple([Value::dynamic()]),
            Value::tuple([1.into()]),
            None,
        ),
    ];
    for (a, b, answer) in cases {
        assert_eq!(
            (a.known_equal(&b), b.known_equal(&a)),
            (answer, answer),
            "{a:?} == {b:?}"
        );
    }
    assert!(list(secret("b")).equals(&1.into()).is_sensitive());
}

#[test]
fn refinements_tighten_until_the_value_is_known() {
    let bound = |number: i32| {
        Some(Bound {
            number: number.into(),
            inclusive: true,
        })
    };
    let range = |lower, upper| Refinements {
        lower: bound(lower),
        upper: bound(upper),
        ..Refinements::default()
    };
    let number = Value::unknown(Type::Number)
        .refine(range(0, 3))
        .refine(range(3, 9));
    assert!(number.may_become(&3.into()) && !number.may_become(&4.into()));
    assert_eq!(number.not_null(), 3.into());

    let pair = Refinements {
        min_length: 2,
        max_length: Some(2),
        ..Refinements::default()
    };
    let list = Value::unknown(Type::list(Type::String))
        .refine(pair)
        .not_null();
    assert_eq!(list.children(), [unknown_string(), unknown_string()]);
}

#[test]
fn a_prefix_stops_before_what_may_still_change() {
    let prefix = |text| {
        unknown_string()
            .with_prefix(text)
            .refinements()
            .unwrap()
            .prefix
            .clone()
    };
    assert_eq!(prefix("https://").as_deref(), Some("https://"));
    assert_eq!(prefix("cafe").as_deref(), Some("caf"));
    assert_eq!(prefix("e"), None);
}

#[test]
fn transform_rewrites_from_the_inside() {
    let value = Value::object([("a", Value::set(Type::Number, [1.into(), 2.into()]))]);
    let mut visited = Vec::new();
    let zeroed = value.transform(&mut |path, part| {
        visited.push(path.to_string());
        if part.as_number().is_some() {
            0.into()
        } else {
            part
        }
    });
    assert_eq!(visited, ["a[...]", "a[...]", "a", ""]);
    assert_eq!(format!("{zeroed:?}"), r#"{"a": set[0]}"#);
}

#[test]
fn order_agrees_with_identity() {
    let mut values = samples(any_value(), 500);
    values.sort();
    for pair in values.windows(2) {
        assert_eq!(pair[0].cmp(&pair[1]).is_eq(), pair[0] == pair[1]);
    }
}
