use firma_syntax::SourceFile;

use crate::parse;

/// Lines with one mistake each.
const MISTAKES: &[&str] = &[
    "a =",
    "a = 1 +\n    2",
    "a = b\n    ? 1\n    : 2",
    "a = b ? 1",
    "a = 1, b = 2",
    "a = hello world",
    "a = 1;",
    "a = 'b'",
    "a = “b”",
    "a =\u{a0}1",
    "a = b & c",
    "a = ${b}",
    "a = 1.2.3",
    "a = b.0.1",
    "a = b.*.c.*.d",
    "a = b.\"c\"",
    "a = b[0",
    "a = (1",
    "a = f(1))",
    "a = f(1 2)",
    "a = f(b..., c)",
    "a = provider::b",
    "a = [1, 2",
    "a = [\n    1\n    2\n  ]",
    "a = { b = 1 c = 2 }",
    "a = { b, c }",
    "a = {\n    b {\n      c = 1\n    }\n    d = 1\n  }",
    "a = [for b c : d]",
    "a = [for b in c : b => b]",
    "a = {for b in c : b}",
    "a = \"b",
    "a = \"b\n  c\"",
    "a = \"${b\"",
    "a = \"${b:-c}\"",
    "a = \"${}\"",
    r#"a = "C:\dir""#,
    r#"a = "\ud800""#,
    "a = \"%{b}\"",
    "a = \"%{if b}\"",
    "a = \"%{if b}%{endfor}\"",
    "a = \"%{else}\"",
    "a = <<E \n  b c\n  E",
    "a = 1\n  a = 2",
    "\"a\" = 1",
    "a: 1",
    "a \"b\" = {\n    c = 1\n  }",
    "a \"b\"\n  {\n    c = 1\n  }",
    "a \"${b}\" {}",
    "a { b = 1, c = 2 }",
    "a { b {} }",
    "a {} b {}",
];

#[test]
fn one_mistake_gives_one_error_and_spares_what_follows() {
    let mut report = String::new();
    for mistake in MISTAKES {
        let text = format!("first {{\n  {mistake}\n  kept = 1\n}}\nsecond {{\n  z = *\n}}\n");
        let (body, errors) = parse("main.tf", &text);
        assert_eq!(errors.len(), 2, "{mistake}\n{errors}");
        assert_eq!(errors[1].span.as_ref().unwrap().text(), "*", "{mistake}");
        assert!(errors[0].hint.is_some(), "{mistake}");
        let blocks = &body.as_native().unwrap().blocks;
        assert_eq!(blocks.len(), 2, "{mistake}");
        let first = blocks[0].body.as_native().unwrap();
        assert!(first.attribute("kept").is_some(), "{mistake}");
        report += &format!("{mistake:?}\n{}\n\n", errors[0]);
    }
    insta::assert_snapshot!(report);
}

#[test]
fn what_is_left_open_at_the_end_is_reported_once() {
    let texts = [
        "a {\n  b {\n",
        "a {\n  b = <<E\n}\n",
        "a {\n  b = [1,\n",
        "a = \"b",
        "a = 1 /* b\n",
        "a {\n}\n}\n",
        "a {\n  b = {\n    c = 1\n}\n\nd \"e\" {\n}\n",
        "a\0 \0=\0 \x001\0\n\0",
    ];
    let report = texts.map(|text| {
        let (_, errors) = parse("main.tf", text);
        assert_eq!(errors.len(), 1, "{text}\n{errors}");
        format!("{text:?}\n{errors}\n")
    });
    insta::assert_snapshot!(report.join("\n"));
}

#[test]
fn other_encodings_are_named() {
    let error = |bytes: &[u8]| SourceFile::from_bytes("main.tf", bytes.to_vec()).unwrap_err();
    insta::assert_snapshot!(error(b"\xff\xfea\0"));
    assert!(
        error(b"a = 1\n# caf\xe9")
            .detail
            .starts_with("Line 2 of main.tf")
    );
}
