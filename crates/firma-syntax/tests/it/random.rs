use firma_syntax::{Diagnostics, SourceFile, parse_expression, parse_file, parse_template};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const FRAGMENTS: &str = "a|é|名|for|in|if|else|endif|endfor|null|0|1.5|e|x = |b {\n|{\"k\": | |\t|\n|\r\n|\r|\
    =|=>|:|::|?|,|.|...|*|-|!|<|(|)|[|]|{|}|\"|\"|\\|\\u|d83d|$|%|${|%{|~|~}|<<E\n|<<-E\n|\nE\n|\
    #|/*|*/|\0|\u{feff}|\u{a0}";

fn text() -> impl Strategy<Value = String> {
    let fragment = prop::sample::select(FRAGMENTS.split('|').collect::<Vec<_>>());
    prop::collection::vec(fragment, 0..24).prop_map(|fragments| fragments.concat())
}

fn all_errors(text: &str) -> Diagnostics {
    let file = SourceFile::new("main.tf", text);
    let mut errors = parse_file(&file).1;
    errors.take(parse_expression(&file));
    errors.take(parse_template(&file));
    for json in [text.to_owned(), format!("{{\"a\": \"{text}\"}}")] {
        let (body, found) = parse_file(&SourceFile::new("main.tf.json", json));
        errors.extend(found);
        for attribute in body.just_attributes(&mut errors) {
            if let firma_syntax::ExprKind::JsonString(string) = attribute.expr.kind() {
                errors.take(string.template());
            }
        }
    }
    errors
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_input_panics_and_every_error_has_a_place_and_a_remedy(text in text()) {
        for error in all_errors(&text) {
            prop_assert!(error.hint.is_some(), "{error}");
            if let Some(span) = &error.span {
                prop_assert!(span.file.text().get(span.start..span.end).is_some(), "{error}");
            }
        }
    }
}
