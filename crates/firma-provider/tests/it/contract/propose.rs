use firma_provider::contract::{normalize_legacy, planned_data, proposed_new};

use super::{large_set, schema, value};

#[test]
fn computed_attributes_that_are_not_configured_keep_their_prior_value() {
    let cases = [
        (
            "null",
            "{'name':'a','list':[{'port':1}]}",
            "{'name':'a','list':[{'port':1}]}",
        ),
        (
            "{'id':'i','name':'a','zone':'z'}",
            "{}",
            "{'id':'i','zone':'z'}",
        ),
        ("{'zone':'z'}", "{'zone':'?'}", "{'zone':'?'}"),
        ("{'id':'i'}", "null", "null"),
        (
            "{'single':{'id':'i'}}",
            "{'single':{'port':1}}",
            "{'single':{'id':'i','port':1}}",
        ),
        ("{'single':{'id':'i'}}", "{}", "{}"),
        (
            "{'list':[{'id':'i'}]}",
            "{'list':[{},{}]}",
            "{'list':[{'id':'i'},{}]}",
        ),
        ("{'list':[{'id':'i'}]}", "{'list':'?'}", "{'list':'?'}"),
        (
            "{'map':{'a':{'id':'i'}}}",
            "{'map':{'a':{},'b':{}}}",
            "{'map':{'a':{'id':'i'},'b':{}}}",
        ),
        // A nested attribute stays only if the provider alone can have filled it.
        ("{'inner':{'id':'i'}}", "{}", "{'inner':{'id':'i'}}"),
        ("{'inner':{'id':'i','port':1}}", "{}", "{}"),
    ];
    for (prior, config, proposed) in cases {
        assert_eq!(
            proposed_new(&schema(), &value(prior), &value(config)),
            value(proposed)
        );
    }
}

#[test]
fn set_elements_are_matched_by_what_is_configured() {
    let prior = "[{'id':'1','port':1,'zone':'a'},{'id':'2','port':2,'zone':'b'}]";
    let cases = [
        (
            "[{'port':2},{'port':3}]",
            "[{'id':'2','port':2,'zone':'b'},{'port':3}]",
        ),
        ("[{'port':1,'zone':'b'}]", "[{'port':1,'zone':'b'}]"),
        ("[{'zone':'a'}]", "[{'zone':'a'}]"),
        ("[{'port':1,'zone':'?'}]", "[{'port':1,'zone':'?'}]"),
        (
            "[{'port':1},{'port':1,'zone':'a'}]",
            "[{'id':'1','port':1,'zone':'a'},{'port':1}]",
        ),
    ];
    for name in ["set", "inner_set"] {
        let within = |set: &str| value(&format!("{{'{name}':{set}}}"));
        for (config, proposed) in cases {
            assert_eq!(
                proposed_new(&schema(), &within(prior), &within(config)),
                within(proposed)
            );
        }
    }
}

#[test]
fn a_large_set_is_matched() {
    let prior = large_set(|at| format!("{{'id':'{at}','zone':'z{at}'}}"));
    let config = large_set(|at| format!("{{'zone':'z{at}'}}"));
    assert!(proposed_new(&schema(), &prior, &config) == prior);
}

#[test]
fn a_deferred_read_leaves_computed_attributes_unknown() {
    assert_eq!(
        planned_data(&schema(), &value("{'zone':'z','list':[{'port':1}]}")),
        value(
            "{'id':'?','zone':'z','inner':'?','inner_set':'?',
              'list':[{'id':'?','port':1,'zone':'?'}]}"
        )
    );
}

#[test]
fn a_legacy_providers_null_blocks_become_empty() {
    let answer = value("{'list':null,'map':null,'set':'?','names':null}");
    assert_eq!(normalize_legacy(&schema(), &answer), value("{'set':'?'}"));
}
