//! The expected texts are what Terraform 1.15 gives.

use firma_syntax::{SourceFile, parse_template};

use crate::outline::outline;
use crate::{expression, first_value, valid};

const FORMS: &[(&str, &str)] = &[
    (r#""""#, r#""""#),
    (r#""\n\r\t\"\\\u00e9\U0001F600""#, r#""\n\r\t\"\\é😀""#),
    (
        r#""$${a} $$ $$${a} %%{ %% $""#,
        r#""${a} $$ $${a} %{ %% $""#,
    ),
    (r#""${~ a ~}""#, "only(a)"),
    (r#"" ${~ a}""#, r#"template("" a)"#),
    (r#""a ${~ "${b}" ~} \n c""#, r#"template("a" only(b) "c")"#),
    ("\"${{a = 1}\n}\"", "only({'a=1})"),
    (
        r#""%{if a}1%{else}2%{endif}""#,
        r#"template((if a <"1"> <"2">))"#,
    ),
    ("<<E\nE", r#""""#),
    ("<<E\n${a}\nE", r#"template(a "\n")"#),
    (
        "<<E\n \\n \"$${a}\" E\nEE\n  E  ",
        r#"" \\n \"${a}\" E\nEE\n""#,
    ),
    (
        "<<-E\n    a\n\n  \n      b\n    ${c}\n  E",
        r#"template("a\n\n  \n  b\n" c "\n")"#,
    ),
    ("<<-E\n\t\ta\n\t b\nE", r#""a\nb\n""#),
    ("<<-E\n  a\n${b}\nE", r#"template("  a\n" b "\n")"#),
    (
        "<<-E\n  %{ for v in a ~}\n  ${v}\n  %{ endfor ~}\n\n  z\nE",
        r#"template("" (for _,v a <"  " v "\n">) "\nz\n")"#,
    ),
    ("<<A\n${<<B\nb\nB\n}\nA", r#"template("b\n" "\n")"#),
];

#[test]
fn every_form_gives_its_parts() {
    for (text, tree) in FORMS {
        assert_eq!(outline(&expression(text)), *tree, "{text}");
    }
}

/// Dropping the carriage returns would change `user_data`, and so replace servers on a switch.
#[test]
fn a_heredoc_keeps_crlf() {
    let body = valid("main.tf", "x = <<-E\r\n  a\r\n\r\n   b\r\n  E\r\n");
    assert_eq!(outline(&first_value(&body)), r#""a\r\n\r\n b\r\n""#);
}

#[test]
fn a_strip_marker_reaches_one_line_of_a_template_file() {
    let file = SourceFile::new("a.tpl", "\u{feff}\"a\\ \n\n  ${~ b ~} \r\n\n c");
    let tree = outline(&parse_template(&file).unwrap());
    assert_eq!(tree, r#"template("\"a\\ \n\n" b "\n c")"#);
}
