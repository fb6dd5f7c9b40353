use firma_syntax::{ExprKind, SourceFile, parse_expression, suggest};

use crate::expression;
use crate::outline::outline;

const FORMS: &[(&str, &str)] = &[
    (
        "[1, 1.50, 2E+3, 1.e3, true, null,]",
        "[1 1.50 2E+3 1.e3 true null]",
    ),
    (
        "1 - 2 - 3 * 4 % 5",
        "(Subtract (Subtract 1 2) (Modulo (Multiply 3 4) 5))",
    ),
    (
        "a || b && c == d < e + f",
        "(Or a (And b (Equal c (Less d (Add e f)))))",
    ),
    (
        "a * b + c >= d != e",
        "(NotEqual (GreaterOrEqual (Add (Multiply a b) c) d) e)",
    ),
    ("-a.b * !-c", "(Multiply (Negate a.b) (Not (Negate c)))"),
    ("a-b - 1", "(Subtract a-b 1)"),
    ("a ? b ? 1 : 2 : c ? 3 : 4", "(if a (if b 1 2) (if c 3 4))"),
    ("(a # why\n ? 1\n : 2)", "paren((if a 1 2))"),
    ("größe.名前 /* c */ . x", "größe.名前.x"),
    (r#"a.0.b["k"][1]"#, r#"a[0].b["k"][1]"#),
    ("a.b[c].d", "((a.b [c]) .d)"),
    ("a[*].b[0].c", "(a *<.b [0] .c>)"),
    ("a.*.b.0[1].c", "(((a *<.b [0]>) [1]) .c)"),
    ("a[*].b[*].c", "(a *<.b *<.c>>)"),
    ("a[*].b.*.c[0]", "(a *<.b *<.c> [0]>)"),
    ("f(a,\n b...)[0]", "(f(a b...) [0])"),
    ("f(1...)", "f(1...)"),
    ("provider::aws::arn_parse()", "provider::aws::arn_parse()"),
    ("{a=1,a=2}", "{'a=1 'a=2}"),
    (
        "{\n(a) = 1\n\n\"b\": 2,\nnull = 3, a.b = 4\n}",
        "{paren(a)=1 \"b\"=2 'null=3 a.b=4}",
    ),
    ("[{\na = b\n(c) = d\n}]", "[{'a=b paren(c)=d}]"),
    ("[for v in a : v if v]", "(for _,v a v if v)"),
    (
        "{\nfor k, v in a :\nv => k...\nif k\n}",
        "(for k,v a v => k ... if k)",
    ),
    ("f(<<A\nx\nA\n, 1)", r#"f("x\n" 1)"#),
];

#[test]
fn every_form_gives_its_tree() {
    for (text, tree) in FORMS {
        let expr = expression(text);
        assert_eq!(outline(&expr), *tree, "{text}");
        assert_eq!(expr.span.text(), *text);
    }
}

#[test]
fn inner_expressions_have_their_own_spans() {
    let expr = expression("a.b[c] * 2 + f( 1 )");
    let mut texts = Vec::new();
    let mut pending = vec![&expr];
    while let Some(next) = pending.pop() {
        texts.push(next.span.text());
        next.kind().for_each_child(&mut |child| pending.push(child));
    }
    assert_eq!(
        texts[1..],
        ["f( 1 )", "1", "a.b[c] * 2", "2", "a.b[c]", "c", "a.b"]
    );
}

#[test]
fn loops_hide_their_variables_only_inside() {
    let expr =
        expression(r#"[[for k, v in v.a : k[b] if v], k, {c = "%{for c in d}${c}%{endfor}"}]"#);
    let free: Vec<_> = expr.traversals().iter().map(ToString::to_string).collect();
    assert_eq!(free, ["v.a", "b", "k", "d"]);
}

#[test]
fn static_readings_go_by_form() {
    assert_eq!(expression("all").as_keyword().as_deref(), Some("all"));
    assert_eq!(expression("a.b").as_keyword(), None);
    assert!(expression(r#""a.b""#).as_traversal().is_none());
    let (traversal, quoted) = expression(r#""a.b""#).as_legacy_traversal().unwrap();
    assert_eq!((traversal.span.text(), quoted), ("a.b", true));
    assert_eq!(traversal.span_through(0).text(), "a");
    assert_eq!(&*expression("list(string)").as_call().unwrap().name, "list");
}

#[test]
fn an_expression_alone_may_span_lines_but_is_one() {
    let parse = |text| parse_expression(&SourceFile::new("-var", text));
    assert!(matches!(
        parse("\n1 +\n2\n").unwrap().kind(),
        ExprKind::Binary { .. }
    ));
    assert_eq!(
        parse("1 2").unwrap_err()[0].summary,
        "Extra characters after expression"
    );
}

#[test]
fn suggestions_are_near_misses() {
    assert_eq!(
        suggest("cuont", ["amount", "count"]).as_deref(),
        Some("count")
    );
    assert_eq!(suggest("id", ["at"]), None);
}
