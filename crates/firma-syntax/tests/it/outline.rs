//! A tree on one line, with its grouping made plain.

use firma_syntax::{Accessor, AccessorKind, Expr, ExprKind, For, LoopVariables, TemplatePart};

pub(crate) fn outline(expr: &Expr) -> String {
    match expr.kind() {
        ExprKind::Null => "null".to_owned(),
        ExprKind::Bool(value) => value.to_string(),
        ExprKind::Number(text) => text.to_string(),
        ExprKind::String(text) => format!("{text:?}"),
        ExprKind::BareKey(word) => format!("'{word}"),
        ExprKind::JsonString(string) => outline(string.template().unwrap()),
        ExprKind::Template(all) => format!("template({})", parts(all)),
        ExprKind::Interpolation(inner) => format!("only({})", outline(inner)),
        ExprKind::Parentheses(inner) => format!("paren({})", outline(inner)),
        ExprKind::Tuple(elements) => format!("[{}]", join(elements, outline)),
        ExprKind::Object(items) => {
            let items = join(items, |item| {
                format!("{}={}", outline(&item.key), outline(&item.value))
            });
            format!("{{{items}}}")
        }
        ExprKind::Traversal(traversal) => traversal.to_string(),
        ExprKind::Access { source, accessor } => {
            format!("({} {})", outline(source), access(accessor))
        }
        ExprKind::Call(call) => {
            let dots = if call.expand_last { "..." } else { "" };
            format!("{}({}{dots})", call.name, join(&call.arguments, outline))
        }
        ExprKind::Unary { op, operand } => format!("({op:?} {})", outline(operand)),
        ExprKind::Binary { op, left, right } => {
            format!("({op:?} {} {})", outline(left), outline(right))
        }
        ExprKind::Conditional {
            condition,
            then,
            otherwise,
        } => {
            format!("(if {})", join([condition, then, otherwise], outline))
        }
        ExprKind::For(each) => for_expression(each),
    }
}

fn join<T>(items: impl IntoIterator<Item = T>, show: impl Fn(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(" ")
}

fn access(accessor: &Accessor) -> String {
    match &accessor.kind {
        AccessorKind::Attribute(name) => format!(".{name}"),
        AccessorKind::Index(key) => format!("[{}]", outline(key)),
        AccessorKind::Splat(each) => format!("*<{}>", join(each, access)),
    }
}

fn header(variables: &LoopVariables, collection: &Expr) -> String {
    let key = variables.key.as_deref().unwrap_or("_");
    format!("for {key},{} {}", variables.value, outline(collection))
}

fn for_expression(each: &For) -> String {
    let mut words = vec![header(&each.variables, &each.collection)];
    words.extend(each.key.iter().map(|key| format!("{} =>", outline(key))));
    words.push(outline(&each.value));
    words.extend(each.grouped.then(|| "...".to_owned()));
    words.extend(
        each.condition
            .iter()
            .map(|test| format!("if {}", outline(test))),
    );
    format!("({})", words.join(" "))
}

fn parts(all: &[TemplatePart]) -> String {
    join(all, |part| match part {
        TemplatePart::Literal(text) => format!("{text:?}"),
        TemplatePart::Interpolation(expr) => outline(expr),
        TemplatePart::If {
            condition,
            then,
            otherwise,
        } => {
            format!(
                "(if {} <{}> <{}>)",
                outline(condition),
                parts(then),
                parts(otherwise)
            )
        }
        TemplatePart::For {
            variables,
            collection,
            body,
        } => {
            format!("({} <{}>)", header(variables, collection), parts(body))
        }
    })
}
