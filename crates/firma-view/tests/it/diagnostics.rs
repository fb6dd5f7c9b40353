use firma_syntax::{Diagnostic, SourceFile, Span, parse_file};
use firma_view::{Style, compact_warnings, consolidate, diagnostic, validation_json};

use crate::COLOR;

/// Where `part` is in a parsed file that holds `text`.
fn span(text: &str, part: &str) -> Span {
    let file = SourceFile::new("main.tf", text);
    parse_file(&file);
    let start = text.find(part).unwrap();
    Span::new(&file, start..start + part.len())
}

fn full() -> Diagnostic {
    let text = "locals {}\r\nresource \"a\" \"é\" {\r\n  size = f(\r\n    var.x)\r\n}\r\n";
    let detail = "A detail that is long enough to need a second line at the width of \
        seventy-eight columns.\n\n  An indented line stays as it is.\x1b[2J";
    Diagnostic::error("Invalid size", detail)
        .at(&span(text, "f(\r\n    var.x)"))
        .about("a.é[0]")
        .with_value("var.x is \"a is b\"")
        .hint("Make it smaller.")
}

#[test]
fn the_frame_has_every_part() {
    let bare = Diagnostic::warning("Only a summary", "");
    insta::assert_snapshot!(diagnostic(&full(), Style::PLAIN) + &diagnostic(&bare, Style::PLAIN));
}

#[test]
fn colour_adds_a_box() {
    insta::assert_snapshot!(diagnostic(&full(), COLOR).replace('\x1b', "␛"));
}

#[test]
fn long_lines_and_long_spans_are_cut() {
    let wide = format!("a = \"{0}\" + bad + \"{0}\"", "é".repeat(50_000));
    let tall = format!("a = [\n{}]", "1,\n".repeat(1000));
    let frames = [span(&wide, "bad"), span(&tall, &tall)]
        .map(|span| diagnostic(&Diagnostic::error("Bad", "").at(&span), Style::PLAIN));
    insta::assert_snapshot!(frames.concat());
}

#[test]
fn like_warnings_are_told_once() {
    let old =
        |part| Diagnostic::warning("Old", "It is old.").at(&span("a = 1\nb = 2\nc = 3", part));
    let error = Diagnostic::error("Bad", "");
    let all = [error.clone(), old("a"), old("b"), old("b"), old("c"), error];
    let frames: String = consolidate(&all, firma_view::Merging::default())
        .iter()
        .map(|one| diagnostic(one, Style::PLAIN))
        .collect();
    insta::assert_snapshot!(frames + &compact_warnings(&all, Style::PLAIN));
}

#[test]
fn validation_has_a_json_form() {
    insta::assert_snapshot!(validation_json(&[full()]) + &validation_json(&[]));
}
