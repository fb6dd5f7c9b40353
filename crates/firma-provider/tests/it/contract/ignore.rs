use firma_provider::contract::{Ignored, ignore_changes, restore_ignored};
use firma_value::{Path, Step};

use super::{schema, value};

/// Reads `list 0 port` or `tags [a]`.
fn path(text: &str) -> Path {
    let step = |word: &str| match (word.parse(), word.strip_prefix('[')) {
        (Ok(index), _) => Step::Index(index),
        (_, Some(key)) => Step::Key(key.trim_end_matches(']').into()),
        _ => Step::Attribute(word.into()),
    };
    text.split(' ').map(step).collect()
}

fn check(cases: &[(&str, &str, &str, &str)]) {
    for (ignored, prior, config, expected) in cases {
        let paths = Ignored::Paths(&[path(ignored)]);
        let result = ignore_changes(&schema(), &value(prior), &value(config), paths);
        assert_eq!(
            result,
            value(expected),
            "ignoring {ignored} from {prior} to {config}"
        );
    }
}

#[test]
fn an_ignored_place_has_its_prior_value() {
    check(&[
        ("name", "null", "{'name':'b'}", "{'name':'b'}"),
        (
            "name",
            "{'name':'a'}",
            "{'name':'?','zone':'z'}",
            "{'name':'a','zone':'z'}",
        ),
        ("list", "{'list':[{}]}", "{}", "{'list':[{}]}"),
        (
            "list 0 port",
            "{'list':[{'port':1}]}",
            "{'list':[{},{}]}",
            "{'list':[{'port':1},{}]}",
        ),
        (
            "list 0 port",
            "{}",
            "{'list':[{'port':2}]}",
            "{'list':[{'port':2}]}",
        ),
        ("list 0 port", "{'list':[{'port':1}]}", "{}", "{}"),
        (
            "any a",
            "{'any':{'a':1,'b':1}}",
            "{'any':{'a':2,'b':2}}",
            "{'any':{'a':1,'b':2}}",
        ),
    ]);
}

#[test]
fn an_ignored_key_is_neither_added_changed_nor_removed() {
    check(&[
        (
            "tags [a]",
            "{'tags':{'a':1}}",
            "{'tags':{'a':2,'b':2}}",
            "{'tags':{'a':1,'b':2}}",
        ),
        (
            "tags [a]",
            "{'tags':{'a':1,'b':1}}",
            "{}",
            "{'tags':{'a':1}}",
        ),
        ("tags [a]", "{}", "{'tags':{'a':2}}", "{'tags':{}}"),
        ("tags [a]", "{'tags':{'b':1}}", "{}", "{}"),
    ]);
}

#[test]
fn terraforms_odd_cases_are_kept() {
    check(&[
        (
            "tags a",
            "{'tags':{'a':1}}",
            "{'tags':{'a':2}}",
            "{'tags':{'a':2}}",
        ),
        ("tags", "{'tags':{'a':1}}", "{'tags':'?'}", "{'tags':'?'}"),
        (
            "tags [a]",
            "{'tags':{'a':1}}",
            "{'tags':'?'}",
            "{'tags':'?'}",
        ),
        (
            "any [a]",
            "{'any':{'a':1,'b':1}}",
            "{'any':{'a':2,'b':2}}",
            "{'any':{'a':1,'b':1}}",
        ),
    ]);
}

#[test]
fn all_gives_the_prior_state_as_a_configuration() {
    let prior = value("{'id':'i','name':'a','zone':'z','set':[{'id':'j','port':1}]}");
    let config = value("{'name':'b'}");
    assert_eq!(
        ignore_changes(&schema(), &prior, &config, Ignored::All),
        value("{'name':'a','zone':'z','set':[{'port':1}]}")
    );
    assert_eq!(
        ignore_changes(&schema(), &value("null"), &config, Ignored::All),
        config
    );
    assert_eq!(restore_ignored(&prior, &config, Ignored::All), prior);
}
