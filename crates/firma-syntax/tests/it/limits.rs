//! These run on a test thread's small stack, which the limits must protect.

use firma_syntax::{MAX_DEPTH, MAX_FILE_BYTES, MAX_NESTING};

use crate::{expression, parse, valid};

fn only_error(name: &str, text: &str) -> String {
    let (_, errors) = parse(name, text);
    assert_eq!(errors.len(), 1, "{errors}");
    errors[0].summary.clone()
}

#[test]
fn nesting_is_read_up_to_the_limit_and_refused_past_it() {
    let pairs = [
        ("(", ")"),
        ("[", "]"),
        ("{a=", "}"),
        ("f(", ")"),
        ("a[", "]"),
        ("\"${", "}\""),
        ("a ? ", " : a"),
        ("[for a in a : ", "]"),
        ("", "[*]"),
    ];
    for (open, close) in pairs {
        let nest = |levels| format!("{}a{}", open.repeat(levels), close.repeat(levels));
        assert!(!expression(&nest(MAX_NESTING)).traversals().is_empty());
        let text = format!("x = {}", nest(20_000));
        assert_eq!(only_error("main.tf", &text), "Nesting too deep", "{open}");
    }
}

#[test]
fn blocks_directives_and_json_have_the_same_limit() {
    let directives = format!("x = \"{}\"", "%{if a}".repeat(20_000));
    assert_eq!(only_error("main.tf", &directives), "Nesting too deep");
    assert_eq!(
        only_error("a.tf.json", &"[".repeat(20_000)),
        "Nesting too deep"
    );
    assert_eq!(
        only_error("main.tf", &"a {\n".repeat(20_000)),
        "Nesting too deep"
    );
}

#[test]
fn chains_are_read_up_to_the_limit_and_refused_past_it() {
    for (before, after) in [("", " + a"), ("!", ""), ("a ? a : ", ""), ("", "[a]")] {
        let chain = |links| format!("{}a{}", before.repeat(links), after.repeat(links));
        assert!(!expression(&chain(MAX_DEPTH - 1)).traversals().is_empty());
        let text = format!("x = {}", chain(20_000));
        assert_eq!(only_error("main.tf", &text), "Expression too long");
    }
}

#[test]
fn width_is_not_limited() {
    let text: String = (0..50_000).map(|n| format!("a{n} = {n}\n")).collect();
    let body = valid("main.tf", &text);
    assert_eq!(body.as_native().unwrap().attributes.len(), 50_000);
}

#[test]
fn a_huge_file_is_refused() {
    assert_eq!(
        only_error("main.tf", &" ".repeat(MAX_FILE_BYTES + 1)),
        "File too large"
    );
}
