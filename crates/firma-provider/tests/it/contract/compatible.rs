use firma_provider::contract::check_compatible;
use firma_value::{Marks, Path, Type, Value};

use super::{large_set, schema, summary, value};

#[test]
fn only_unknowns_may_change() {
    let cases = [
        (
            "{'id':'?','any':'?','name':'?'}",
            "{'id':'i','any':[1]}",
            "",
        ),
        ("{'list':'?','single':'?'}", "{'list':[{},{}]}", ""),
        ("{'names':['a','?']}", "{'names':['a']}", ""),
        ("{'names':['?','?']}", "{'names':['a','b']}", ""),
        (
            "{'set':[{'port':1,'id':'?'}]}",
            "{'set':[{'port':1,'id':'i'}]}",
            "",
        ),
        ("{}", "null", "Vanished"),
        ("{'name':'a'}", "{'name':'b'}", "name Changed"),
        ("{'name':'a'}", "{'name':'?'}", "name BecameUnknown"),
        (
            "{}",
            "{'name':'','tags':{}}",
            "name Appeared; tags Appeared",
        ),
        ("{'any':1}", "{'any':'1'}", "any WrongType"),
        (
            "{'tags':{'a':'1'}}",
            "{'tags':{'b':'1'}}",
            r#"tags["a"] Vanished; tags["b"] Appeared"#,
        ),
        ("{'list':[{}]}", "{}", "list Count"),
        (
            "{'list':[{'port':1}]}",
            "{'list':[{'port':2}]}",
            "list[0].port Changed",
        ),
        ("{'names':['?']}", "{'names':['a','b']}", "names Count"),
        (
            "{'names':['a','?']}",
            "{'names':['b']}",
            "names Uncorrelated",
        ),
        ("{'names':['?']}", "{'names':[]}", "names Uncorrelated"),
        (
            "{'set':[{'id':'?','zone':''}]}",
            "{'set':[{'id':'i'}]}",
            "set Uncorrelated",
        ),
    ];
    for (planned, actual, expected) in cases {
        let found = check_compatible(&schema(), &value(planned), &value(actual));
        assert_eq!(summary(&found), expected, "{planned} became {actual}");
    }
}

#[test]
fn refinements_are_promises() {
    let id = Value::unknown(Type::String).with_prefix("i-").not_null();
    let planned = value("{}").with_attribute("id", id).unwrap();
    let check = |actual| summary(&check_compatible(&schema(), &planned, &value(actual)));
    assert_eq!(check("{'id':'i-1'}"), "");
    assert_eq!(check("{'id':'?'}"), "");
    assert_eq!(check("{'id':'x'}"), "id Changed");
    assert_eq!(check("{}"), "id Vanished");
}

#[test]
fn of_a_large_set_only_the_odd_elements_are_reported() {
    let planned = large_set(|at| format!("{{'id':'?','port':{at}}}"));
    let actual = large_set(|at| format!("{{'id':'i','port':{}}}", at + 1));
    let [found] = &check_compatible(&schema(), &planned, &actual)[..] else {
        panic!("one difference was expected");
    };
    assert_eq!(
        Some(&found.expected),
        value("{'set':[{'id':'?','port':0}]}").get("set")
    );
    assert_eq!(
        Some(&found.actual),
        value("{'set':[{'id':'i','port':5000}]}").get("set")
    );
}

#[test]
fn differences_keep_secrets() {
    let planned = value("{'password':'hunter1','tags':{'hunter2':'hunter3'},'single':null}");
    let planned = planned.mark_paths([&Path::attribute("tags")], Marks::SENSITIVE);
    let actual = value("{'password':'hunter4','tags':{'hunter2':'hunter5'}}");
    let found = check_compatible(&schema(), &planned, &actual);
    assert_eq!(summary(&found), "password Changed; tags Changed");
    let whole = check_compatible(&schema(), &planned, &value("null"));
    assert!(!format!("{found:?} {whole:?}").contains("hunter"));
}
