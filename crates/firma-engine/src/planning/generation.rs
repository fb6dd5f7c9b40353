//! Writes the `resource` block that would keep an object as it is, laid out as `fmt` would.

use firma_config::address::Resource;
use firma_syntax::is_identifier;
use firma_value::schema::{Attribute, Block, Member, Nesting};
use firma_value::{Path, Type, Value, View, json};

const HEADING: &str = "# __generated__ by firma\n\
    # Review these blocks, and then move them to where they belong.\n";
const INDENT: &str = "  ";

/// A file of blocks, each with the id that its object was imported by.
pub(crate) fn file<'a>(blocks: impl Iterator<Item = (Option<Value>, &'a str)>) -> String {
    let mut text = HEADING.to_owned();
    for (id, block) in blocks {
        let id = id.filter(|it| !it.is_marked());
        let origin = id.as_ref().and_then(Value::as_str).map(json::quote);
        let origin = origin.map(|id| format!(" from {id}")).unwrap_or_default();
        text += &format!("\n# __generated__ by firma{origin}\n{block}\n");
    }
    text
}

/// What a configuration can say of `object`, for a provider that does not tell.
pub(crate) fn arguments(schema: &Block, object: &Value) -> Value {
    object.transform(&mut |path, part| {
        let is_named = |name: &str| *path == Path::attribute(name);
        let is_left_out = match schema.attribute_at(path) {
            // The legacy SDK adds an id that seems optional, and writes unset strings as empty.
            Some(it) if it.optional && it.ty == Type::String => {
                (it.computed && is_named("id")) || part.as_str() == Some("")
            }
            Some(_) => false,
            None => is_named("timeouts"),
        };
        match is_left_out {
            true => Value::null(part.ty().clone()),
            false => part,
        }
    })
}

/// The block of `resource`, with no line end after it. It holds no value that the schema calls
/// sensitive. An unknown one stands for any other that is withheld.
pub(crate) fn block(
    resource: &Resource,
    provider: Option<&str>,
    schema: &Block,
    config: &Value,
) -> String {
    let provider = provider.map(|it| ("provider".to_owned(), it.to_owned()));
    let header = format!(
        "resource {} {}",
        quote(&resource.type_name),
        quote(&resource.name)
    );
    format!("{header} {}", body(provider, schema, config))
}

/// The block that imports the object with this `identity` into `resource`.
pub(crate) fn import(resource: &Resource, provider: Option<&str>, identity: &Value) -> String {
    let assignments = [
        Some(("to".to_owned(), resource.to_string())),
        provider.map(|it| ("provider".to_owned(), it.to_owned())),
        Some(("identity".to_owned(), literal(identity))),
    ];
    let lines = aligned(&Vec::from_iter(assignments.into_iter().flatten()));
    format!("import {{\n{}}}", indented(&lines))
}

/// An argument's name, and its expression.
type Assignment = (String, String);

fn body(first: Option<Assignment>, schema: &Block, object: &Value) -> String {
    let attributes = schema.attributes().iter().filter_map(|(name, attribute)| {
        Some((name.to_string(), argument(attribute, object.get(name)?)?))
    });
    let mut lines = aligned(&Vec::from_iter(first.into_iter().chain(attributes)));
    for (name, nested) in schema.blocks() {
        let Some(value) = object.get(name).filter(|it| !it.is_null()) else {
            continue;
        };
        let written = |header: &str, it| format!("{header} {}\n", body(None, &nested.block, it));
        match (nested.nesting, value.entries()) {
            (Nesting::Single | Nesting::Group, _) => lines += &written(name, value),
            (Nesting::Map, Some(entries)) => lines.extend(
                (entries.iter()).map(|(key, it)| written(&format!("{name} {}", quote(key)), it)),
            ),
            _ => lines.extend(value.children().iter().map(|it| written(name, it))),
        }
    }
    format!("{{\n{}}}", indented(&lines))
}

/// `config` as its [`block`] reads back.
pub(crate) fn as_written(schema: &Block, config: &Value) -> Value {
    config.transform(&mut |path, part| match schema.attribute_at(path) {
        Some(it) if it.sensitive || !can_be_set(it) => Value::null(part.ty().clone()),
        _ => part,
    })
}

fn can_be_set(attribute: &Attribute) -> bool {
    attribute.required || (attribute.optional && !attribute.deprecated)
}

fn argument(attribute: &Attribute, value: &Value) -> Option<String> {
    if !can_be_set(attribute) || (attribute.computed && value.is_null()) {
        return None;
    }
    Some(match Member::Attribute(attribute).nested() {
        _ if attribute.sensitive => "null # sensitive".to_owned(),
        Some((nesting, schema)) if !value.is_null() => nested_objects(nesting, schema, value),
        _ => embedded_json(value).unwrap_or_else(|| literal(value)),
    })
}

fn nested_objects(nesting: Nesting, schema: &Block, value: &Value) -> String {
    let object = |it: &Value| match it.is_null() {
        true => literal(it),
        false => body(None, schema, it),
    };
    match (nesting, value.entries()) {
        (Nesting::Single | Nesting::Group, _) => object(value),
        (_, Some(entries)) => braces(entries.iter().map(|(key, it)| (&**key, object(it)))),
        _ if value.children().is_empty() => "[]".to_owned(),
        _ => {
            let items = value.children().iter().map(|it| object(it) + ",\n");
            format!("[\n{}]", indented(&items.collect::<String>()))
        }
    }
}

/// A string that holds a JSON object or array, as a call that gives it.
fn embedded_json(value: &Value) -> Option<String> {
    let text = value
        .as_str()
        .filter(|it| it.trim_start().starts_with(['{', '[']))?;
    Some(format!(
        "jsonencode({})",
        literal(&json::decode_implied(text).ok()?)
    ))
}

fn literal(value: &Value) -> String {
    match value.view() {
        View::Null => "null".to_owned(),
        View::Unknown(_) => "null /* sensitive */".to_owned(),
        View::Bool(flag) => flag.to_string(),
        View::Number(number) => number.to_string(),
        View::String(text) => quote(text),
        View::Map(entries) | View::Object(entries) => {
            braces(entries.iter().map(|(key, it)| (&**key, literal(it))))
        }
        View::List(items) | View::Set(items) | View::Tuple(items) => {
            let items: Vec<_> = items.iter().map(literal).collect();
            // A line that both closes and opens a brace stays indented.
            format!("[{}]", items.join(", ")).replace("\n}, {\n", "\n  }, {\n")
        }
    }
}

fn braces<'a>(entries: impl Iterator<Item = (&'a str, String)>) -> String {
    let named = entries.enumerate().map(|(position, (key, expression))| {
        // After an opening brace, `for` would start a loop.
        let is_bare = is_identifier(key) && (position > 0 || key != "for");
        (
            if is_bare { key.to_owned() } else { quote(key) },
            expression,
        )
    });
    match aligned(&named.collect::<Vec<_>>()) {
        lines if lines.is_empty() => "{}".to_owned(),
        lines => format!("{{\n{}}}", indented(&lines)),
    }
}

/// The signs line up in each run of assignments that take one line.
fn aligned(assignments: &[Assignment]) -> String {
    let is_short = |(_, expression): &Assignment| !expression.contains('\n');
    let mut lines = String::new();
    for run in assignments.chunk_by(|left, right| is_short(left) && is_short(right)) {
        let widths = run.iter().map(|(name, _)| name.chars().count());
        let width = widths.max().unwrap_or(0);
        lines.extend(
            run.iter()
                .map(|(name, it)| format!("{name:width$} = {it}\n")),
        );
    }
    lines
}

fn indented(lines: &str) -> String {
    lines
        .split_inclusive('\n')
        .flat_map(|line| [INDENT, line])
        .collect()
}

/// A string in which nothing is a template.
fn quote(text: &str) -> String {
    firma_syntax::quote(text, |it| !it.is_control()).to_string()
}

#[cfg(test)]
mod tests {
    use firma_config::address::Mode;
    use firma_lang::evaluate_constant;
    use firma_syntax::{SourceFile, parse_expression};
    use firma_value::schema::{NestedBlock, NestedType};

    use super::*;

    #[test]
    fn a_literal_reads_back_as_its_value() {
        let text = r#"{"for": [{"a b": "${x} $${y} %{z}"}, {"": "\"\\\n\r\u0007é"}], "n": [-1.5, null, {}]}"#;
        let value = json::decode_implied(text).unwrap();
        let expr = parse_expression(&SourceFile::new("test", literal(&value))).unwrap();
        assert_eq!(evaluate_constant(&expr).unwrap(), value);
    }

    #[test]
    fn a_block_holds_what_can_be_set_and_no_secret() {
        let secret = Attribute {
            sensitive: true,
            ..Attribute::required(Type::String)
        };
        let login =
            Block::of_attributes([("key", secret), ("user", Attribute::optional(Type::String))]);
        let logins = Attribute::nested(NestedType {
            nesting: Nesting::List,
            block: login.clone(),
        });
        let schema = Block::of_attributes([
            ("arn", Attribute::computed(Type::String)),
            ("id", Attribute::optional_computed(Type::String)),
            (
                "logins",
                Attribute {
                    optional: true,
                    ..logins
                },
            ),
            ("policy", Attribute::optional(Type::String)),
        ]);
        let schema = schema.with_block("admin", NestedBlock::new(Nesting::Map, login));
        let stored = r#"{"arn": "a", "id": "i", "policy": "[{\"a\":1},{\"b\":2}]",
            "logins": [{"key": "SECRET", "user": ""}], "admin": {"x": {"key": "SECRET", "user": "u"}}}"#;
        let object = json::decode(stored, schema.implied_type()).unwrap();
        let resource = Resource::new(Mode::Managed, "toy", "a");
        let expected = r#"resource "toy" "a" {
  logins = [
    {
      key  = null # sensitive
      user = null
    },
  ]
  policy = jsonencode([{
    a = 1
    }, {
    b = 2
  }])
  admin "x" {
    key  = null # sensitive
    user = "u"
  }
}"#;
        assert_eq!(
            block(&resource, None, &schema, &arguments(&schema, &object)),
            expected
        );
    }
}
