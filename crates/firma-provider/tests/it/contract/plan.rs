use firma_provider::contract::check_plan;
use firma_value::{Type, Value};

use super::{schema, summary, value};

#[test]
fn a_plan_is_held_to_the_configuration() {
    let prior = value("{'name':'prior','list':[{'port':9}]}");
    let cases = [
        ("{'name':'a'}", "{'name':'a','id':'?','zone':'z'}", ""),
        ("{'name':'PRIOR'}", "{'name':'prior'}", ""),
        (
            "{'list':[{'port':1}]}",
            "{'list':[{'port':9,'id':'?'}]}",
            "",
        ),
        ("{'set':[{'port':1}]}", "{'set':[{'port':1,'id':'?'}]}", ""),
        ("{'inner':{'port':1}}", "{'inner':{'port':1,'id':'?'}}", ""),
        ("{'token':'t','list':'?'}", "{'list':'?'}", ""),
        ("{}", "null", "Vanished"),
        ("null", "{}", "Appeared"),
        ("{}", "{'name':'prior'}", "name NotComputed"),
        ("{'zone':'a'}", "{'zone':'b'}", "zone Changed"),
        ("{'zone':'a'}", "{'zone':'?'}", "zone BecameUnknown"),
        ("{'zone':'?'}", "{'zone':'a'}", "zone Changed"),
        ("{'zone':'a'}", "{}", "zone Vanished"),
        ("{'token':'t'}", "{'token':'t'}", "token WriteOnly"),
        (
            "{}",
            "{'list':[{}],'single':{}}",
            "list Count; single Appeared",
        ),
        ("{}", "{'set':null}", "set Vanished"),
        ("{'set':[{}]}", "{'set':['?']}", "set BecameUnknown"),
        (
            "{'map':{'a':{}}}",
            "{'map':{'b':{}}}",
            r#"map["a"] Vanished; map["b"] Appeared"#,
        ),
        (
            "{'inner':{'port':1}}",
            "{'inner':{'port':2}}",
            "inner.port Changed",
        ),
        (
            "{'inner_set':[{}]}",
            "{'inner_set':[{},{'port':1}]}",
            "inner_set Count",
        ),
    ];
    for (config, planned, expected) in cases {
        let found = check_plan(&schema(), &prior, &value(config), &value(planned));
        assert_eq!(summary(&found), expected, "{config} planned as {planned}");
    }
}

#[test]
fn a_provider_may_drop_refinements() {
    let planned = value("{'tags':{'a':'?'}}");
    let refined = Value::map(
        Type::String,
        [("a", Value::unknown(Type::String).not_null())],
    );
    let config = planned.with_attribute("tags", refined).unwrap();
    assert_eq!(check_plan(&schema(), &value("null"), &config, &planned), []);
}
