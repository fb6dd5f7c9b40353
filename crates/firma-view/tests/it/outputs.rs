use firma_engine::{PlanMode, Schemas, Tally};
use firma_state::{Output, State};
use firma_value::{Type, Value};
use firma_view::{Style, completion, output, output_json, output_raw, outputs_json};

use crate::COLOR;

fn state() -> State {
    let nested = Value::object([
        (
            "list",
            Value::list(Type::String, [Value::string("a\nEOT\n")]),
        ),
        ("map", Value::map::<&str>(Type::Bool, [])),
        ("none", Value::null(Type::list(Type::String))),
        (
            "odd key",
            Value::tuple([Value::number(1), Value::string("<\"{,\\")]),
        ),
    ]);
    let mut state = State::default();
    state.outputs.extend([
        ("nested".into(), Output::new(&nested, false).unwrap()),
        (
            "secret".into(),
            Output::new(&Value::string("s3"), true).unwrap(),
        ),
    ]);
    state
}

#[test]
fn an_apply_ends_with_counts_repairs_and_outputs() {
    let tally = Tally {
        import: 0,
        invoke: 0,
        add: 1,
        change: 2,
        destroy: 3,
    };
    let converged = "Converged: ...\n";
    insta::assert_snapshot!(completion(
        PlanMode::Normal,
        tally,
        &state(),
        converged,
        Style::PLAIN
    ));
    assert_eq!(
        completion(PlanMode::Destroy, tally, &State::default(), "", COLOR),
        "\x1b[0m\x1b[1m\x1b[32m\nDestroy complete! Resources: 3 destroyed.\x1b[0m\n"
    );
}

#[test]
fn show_lists_outputs_but_no_secret() {
    let listing = firma_view::state(&state(), &Schemas::from_iter([]), Style::PLAIN);
    insta::assert_snapshot!(listing.unwrap());
}

#[test]
fn json_has_types_and_all_values() {
    insta::assert_snapshot!(outputs_json(&state()));
    assert_eq!(outputs_json(&State::default()), "{}\n");
}

#[test]
fn an_output_that_is_asked_for_is_shown() {
    let outputs = state().outputs;
    assert_eq!(output(&outputs["secret"]), "\"s3\"\n");
    assert_eq!(output_json(&outputs["secret"]), "\"s3\"\n");
    assert_eq!(output_raw("secret", &outputs["secret"]).unwrap(), "s3");
    insta::assert_snapshot!(output_raw("nested", &outputs["nested"]).unwrap_err());
}
