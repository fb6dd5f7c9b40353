//! Reads any bytes as a native file, a JSON file, an expression and a template. Every span in the
//! result must lie on characters of the file.

#![no_main]

use std::hint::black_box;

use firma_syntax::{
    Body, Diagnostics, Expected, Expr, ExprKind, SourceFile, parse_expression, parse_file,
    parse_template,
};

/// JSON has blocks only where a reader expects them.
const BLOCKS: Expected<'static> = Expected {
    blocks: &[
        ("resource", &["type", "name"]),
        ("variable", &["name"]),
        ("locals", &[]),
        ("lifecycle", &[]),
    ],
    ..Expected::NOTHING
};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let is_json = matches!(bytes.trim_ascii_start().first(), Some(b'{' | b'['));
    let name = if is_json { "main.tf.json" } else { "main.tf" };
    let Ok(file) = SourceFile::from_bytes(name, bytes.to_vec()) else {
        return;
    };
    let (body, mut diagnostics) = parse_file(&file);
    visit_body(&body, &mut diagnostics);
    for result in [parse_expression(&file), parse_template(&file)] {
        if let Some(expr) = diagnostics.take(result) {
            visit(&expr, &mut diagnostics);
        }
    }
    for span in diagnostics.iter().filter_map(|it| it.span.as_ref()) {
        black_box((span.text(), span.file.position(span.end)));
        black_box(span.enclosing_block());
    }
});

fn visit_body(body: &Body, diagnostics: &mut Diagnostics) {
    let (attributes, blocks) = match body.as_native() {
        Some(content) => (content.attributes.clone(), content.blocks.clone()),
        None => (
            body.just_attributes(diagnostics),
            body.content(&BLOCKS, diagnostics).blocks,
        ),
    };
    for attribute in &attributes {
        black_box(attribute.expr.traversals());
        visit(&attribute.expr, diagnostics);
    }
    for block in &blocks {
        visit_body(&block.body, diagnostics);
    }
}

fn visit(expr: &Expr, diagnostics: &mut Diagnostics) {
    black_box((expr.span.text(), expr.as_traversal()));
    if let ExprKind::JsonString(string) = expr.kind() {
        diagnostics.take(string.template());
        diagnostics.take(string.expression());
    }
    expr.kind.for_each_child(&mut |child| visit(child, diagnostics));
}
