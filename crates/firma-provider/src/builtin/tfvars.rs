//! The functions of the built-in provider: values to and from the text of expressions.

use firma_lang::evaluate_constant;
use firma_lang::provided::{Parameter, Refusal, Signature};
use firma_syntax::{Diagnostics, SourceFile, is_identifier, parse_file, quote};
use firma_value::{Entries, Type, Value, View};

pub(crate) fn signatures() -> [(&'static str, Signature); 3] {
    let unary = |name: &str, ty, takes_unknown, result| Signature {
        parameters: vec![Parameter {
            name: name.to_owned(),
            ty,
            takes_null: false,
            takes_unknown,
        }],
        variadic: None,
        result,
    };
    let encoder = unary("value", Type::Dynamic, true, Type::String);
    [
        (
            "decode_tfvars",
            unary("src", Type::String, false, Type::Dynamic),
        ),
        ("encode_expr", encoder.clone()),
        ("encode_tfvars", encoder),
    ]
}

pub(crate) fn call(name: &str, arguments: &[Value]) -> Result<Value, Refusal> {
    let result = match (name, arguments) {
        ("decode_tfvars", [text]) => decode_tfvars(text.as_str().unwrap_or_default())
            .map_err(|errors| format!("this is not a valid file of variables: {errors}")),
        ("encode_expr" | "encode_tfvars", [value]) if !value.is_wholly_known() => {
            Ok(Value::unknown(Type::String).not_null())
        }
        ("encode_expr", [value]) => encode_expr(value),
        ("encode_tfvars", [value]) => encode_tfvars(value),
        _ => Err("there is no such function".to_owned()),
    };
    result.map_err(|text| Refusal::Answered {
        text,
        argument: None,
    })
}

fn decode_tfvars(text: &str) -> Result<Value, Diagnostics> {
    let (body, mut errors) = parse_file(&SourceFile::new("<decode_tfvars argument>", text));
    let attributes = body.just_attributes(&mut errors);
    let entries: Vec<_> = (attributes.into_iter())
        .filter_map(|it| Some((it.name, errors.take(evaluate_constant(&it.expr))?)))
        .collect();
    errors.into_result(Value::object(entries))
}

fn encode_expr(value: &Value) -> Result<Value, String> {
    let mut page = Page::default();
    page.value(value)?;
    page.end_line();
    Ok(Value::string(page.finish().trim_end()))
}

fn encode_tfvars(value: &Value) -> Result<Value, String> {
    let entries = value.entries().ok_or("an object or a map is required")?;
    if let Some((name, _)) = entries.iter().find(|(name, _)| !is_identifier(name)) {
        return Err(format!("{name:?} cannot be the name of a variable"));
    }
    let mut page = Page::default();
    page.entries(entries)?;
    Ok(Value::string(page.finish()))
}

/// Lines of an expression, which are indented and aligned once all are there. The result ends up
/// in files and resources, so it is Terraform's to the byte.
#[derive(Default)]
struct Page {
    lines: Vec<Line>,
    current: Line,
}

#[derive(Default)]
struct Line {
    key: Option<String>,
    text: String,
    /// How many more brackets it opens than it closes.
    opens: isize,
}

impl Page {
    fn value(&mut self, value: &Value) -> Result<(), String> {
        match value.view() {
            View::Null | View::Unknown(_) => self.current.text += "null",
            View::Bool(flag) => self.current.text += &flag.to_string(),
            View::Number(number) if number.is_infinite() => {
                return Err("an infinity cannot be written".to_owned());
            }
            View::Number(number) => self.current.text += &number.to_string(),
            View::String(text) => self.current.text += &quote(text, is_printable).to_string(),
            View::List(items) | View::Set(items) | View::Tuple(items) => {
                self.bracket('[', 1);
                for (index, item) in items.iter().enumerate() {
                    self.current.text += if index == 0 { "" } else { ", " };
                    self.value(item)?;
                }
                self.bracket(']', -1);
            }
            View::Map(entries) | View::Object(entries) => {
                self.bracket('{', 1);
                if !value.children().is_empty() {
                    self.end_line();
                }
                self.entries(entries)?;
                self.bracket('}', -1);
            }
        }
        Ok(())
    }

    fn entries(&mut self, entries: Entries<'_>) -> Result<(), String> {
        for (name, value) in entries.iter() {
            self.current.key = Some(match is_identifier(name) {
                true => name.to_string(),
                false => quote(name, is_printable).to_string(),
            });
            self.value(value)?;
            self.end_line();
        }
        Ok(())
    }

    fn bracket(&mut self, bracket: char, opens: isize) {
        self.current.text.push(bracket);
        self.current.opens += opens;
    }

    fn end_line(&mut self) {
        self.lines.push(std::mem::take(&mut self.current));
    }

    fn finish(self) -> String {
        let is_aligned = |line: &Line| line.key.is_some() && line.opens == 0;
        let (mut text, mut levels) = (String::new(), Levels::default());
        for run in self.lines.chunk_by(|a, b| is_aligned(a) && is_aligned(b)) {
            let keys = run.iter().filter_map(|line| line.key.as_ref());
            let width = keys.map(|key| key.chars().count()).max().unwrap_or(0);
            for line in run {
                text += &"  ".repeat(levels.indent(line.opens));
                text.extend(line.key.as_ref().map(|key| format!("{key:width$} = ")));
                text.extend([&line.text, "\n"]);
            }
        }
        text
    }
}

/// For each level of indentation, how many of the brackets that began it are still open.
#[derive(Default)]
struct Levels(Vec<isize>);

impl Levels {
    /// The level of the next line. However many brackets a line opens, they make one level.
    fn indent(&mut self, mut opens: isize) -> usize {
        while opens < 0
            && let Some(open) = self.0.pop()
        {
            opens += open;
            if opens > 0 {
                self.0.push(std::mem::take(&mut opens));
            }
        }
        let level = self.0.len();
        self.0.extend((opens > 0).then_some(opens));
        level
    }
}

/// The standard library's table shows only through `escape_debug`, which spares a combining mark
/// if something precedes it.
fn is_printable(character: char) -> bool {
    character == '\'' || format!(" {character}").escape_debug().count() == 2
}
