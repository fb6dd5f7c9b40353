use firma_syntax::{Body, Diagnostics, Expected};

use crate::outline::outline;
use crate::valid;

const EXPECTED: Expected = Expected {
    required: &["name"],
    optional: &["count"],
    blocks: &[
        ("rule", &[]),
        ("dynamic", &["type"]),
        ("resource", &["type", "name"]),
    ],
};

/// What a body holds, then what is wrong with it.
pub(crate) fn read(body: &Body) -> String {
    let mut diagnostics = Diagnostics::new();
    let content = body.content(&EXPECTED, &mut diagnostics);
    let mut lines = Vec::new();
    for attribute in &content.attributes {
        lines.push(format!("{} = {}", attribute.name, outline(&attribute.expr)));
    }
    for block in &content.blocks {
        let labels: Vec<_> = block.labels.iter().map(|label| &label.text).collect();
        lines.push(format!(
            "{} {labels:?} line {}",
            block.type_name,
            block.span.line()
        ));
    }
    lines.extend(diagnostics.iter().map(ToString::to_string));
    lines.join("\n")
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = "name = 1 // c\nrule { a = 1 }\nresource a \"b\" {\n  c {}\n}";
    let saved = format!("\u{feff}{}", clean.replace('\n', "\r\n").replace(' ', "\t"));
    let wanted = "name = 1\nrule [] line 2\nresource [\"a\", \"b\"] line 3";
    assert_eq!(read(&valid("main.tf", clean)), wanted);
    assert_eq!(read(&valid("main.tf", &saved)), wanted);
}

#[test]
fn what_is_not_expected_is_reported() {
    let text = "cuont = 1\nrule = {}\ncount {}\nrules {}\nresource \"a\" {}\nrule \"a\" {}\n";
    insta::assert_snapshot!(read(&valid("main.tf", text)));
}

#[test]
fn the_remainder_holds_what_was_not_read() {
    let mut diagnostics = Diagnostics::new();
    let body = valid("main.tf", "name = 1\nother = 2\nrule {}\n");
    let (content, rest) = body.partial_content(&EXPECTED, &mut diagnostics);
    assert_eq!(content.blocks_of("rule").count(), 1);
    let left = rest.just_attributes(&mut diagnostics);
    assert_eq!((left.len(), &*left[0].name), (1, "other"));
    assert!(diagnostics.is_empty());
    body.just_attributes(&mut diagnostics);
    assert_eq!(diagnostics[0].summary, "Unexpected \"rule\" block");
}

#[test]
fn an_override_replaces_attributes_and_whole_block_types() {
    let base = valid(
        "main.tf",
        "name = 1\ncount = 1\nrule {}\nrule {}\nresource a b {}\n",
    );
    let later = valid(
        "override.tf.json",
        r#"{"count": 2, "dynamic": {"rule": {}}}"#,
    );
    assert!(later.has_block("rule"));
    assert_eq!(
        read(&base.overridden_by(&later)),
        "name = 1\ncount = 2\nresource [\"a\", \"b\"] line 5\ndynamic [\"rule\"] line 1"
    );
}
