//! Finding what a root module and the environment say of encryption, before any state is read.

use firma_environment::{Environment, Saved};
use firma_lang::{Evaluator, Scope, body_expressions};
use firma_syntax::{
    Body, Diagnostic, Diagnostics, Expected, Expr, SourceFile, Span, Traversal, is_identifier,
    parse_file,
};
use firma_value::{Value, schema};

use super::folder::{ENDINGS, load_alone};
use super::statics::{LoadOptions, Outside, Statics};
use crate::Files;
use crate::decode::encryption::decode;
use crate::encryption::{Settings, VARIABLE, merge, without_source};
use crate::files::{join, read_source, with_endings};

/// Has `work` make something of the root module's `encryption` block with `TF_ENCRYPTION` laid over
/// it, if there is either.
pub fn load_encryption<T>(
    files: &dyn Files,
    options: &LoadOptions<'_>,
    work: impl FnOnce(&Settings, &Early<'_>) -> Result<T, Diagnostics>,
) -> Result<Option<T>, Diagnostics> {
    let given = of_environment(&options.environment).map_err(without_source)?;
    if given.is_none() && !may_have_encryption(files, ".") {
        return Ok(None);
    }
    let mut root = load_alone(files, ".")?;
    let settings = merge(root.encryption.take(), given);
    let outside = Outside::new(files, options);
    let early = Early(Statics::root(&outside, &root));
    let made = settings.map(|it| work(&it, &early));
    made.transpose().map_err(without_source)
}

fn of_environment(environment: &Environment) -> Result<Option<Settings>, Diagnostics> {
    let bytes = environment.raw(VARIABLE).unwrap_or_default();
    let bytes = bytes.as_encoded_bytes().without_bom();
    let name = match bytes.trim_ascii().first() {
        None => return Ok(None),
        Some(b'{') => format!("{VARIABLE}.json"),
        Some(_) => VARIABLE.into(),
    };
    let file = SourceFile::from_bytes(name, bytes.into())?;
    let (body, found) = parse_file(&file);
    let (body, mut found) = (found.into_result(body)?, Diagnostics::new());
    let settings = decode(&body, &Span::new(&file, 0..0), &mut found);
    found.into_result(Some(settings))
}

/// Whether the module in `dir` has an `encryption` block, or a file that cannot be read and so may.
/// Every command asks, so only files that have the word are parsed.
pub fn may_have_encryption(files: &dyn Files, dir: &str) -> bool {
    let may_have = |name: &String| {
        let Ok(file) = read_source(files, &join(dir, name), "") else {
            return true;
        };
        let text = file.text();
        let mut places = text.match_indices("encryption");
        let has_word = places.any(|(at, _)| !text[..at].ends_with('_'));
        // JSON can spell a name with escapes.
        if !(has_word || name.ends_with(".json") && text.contains("\\u")) {
            return false;
        }
        let (body, found) = parse_file(&file);
        let mut settings = nested(&body, "terraform").into_iter();
        found.has_errors() || settings.any(|it| !nested(&it, "encryption").is_empty())
    };
    (files.list(dir)).is_ok_and(|names| with_endings(&names, ENDINGS).any(may_have))
}

fn nested(body: &Body, type_name: &str) -> Vec<Body> {
    let expected = Expected {
        blocks: &[(type_name, &[])],
        ..Expected::NOTHING
    };
    let (content, _) = body.partial_content(&expected, &mut Diagnostics::new());
    content.blocks.into_iter().map(|it| it.body).collect()
}

/// Evaluates with the root module's variables and locals. Its values are known, and have no marks.
pub struct Early<'a>(Statics<'a>);

impl Early<'_> {
    /// The value of a body.
    pub fn decode(&self, body: &Body, schema: &schema::Block) -> Result<Value, Diagnostics> {
        let parts = body_expressions(body, schema, None);
        let value = (self.0).evaluate_in(&self.0, &parts, |it| it.decode(body, schema));
        let value = value.map_err(|it| {
            it.into_iter()
                .map(without_bare_word)
                .collect::<Diagnostics>()
        })?;
        known(&value, &body.start_span())
    }

    /// The value of an argument that takes keys. A key provider stands for its address as a string,
    /// which is also how JSON names one.
    pub fn keys(&self, expr: &Expr) -> Result<Value, Diagnostics> {
        let work = |it: Evaluator<'_>| it.evaluate(expr);
        let value = (self.0).evaluate_in(self, std::slice::from_ref(expr), work)?;
        known(&value, &expr.span)
    }
}

impl Scope for Early<'_> {
    fn resolve(&self, traversal: &Traversal) -> Result<(Value, usize), Diagnostic> {
        match &*traversal.root {
            "key_provider" => Ok((Value::string(traversal.to_string()), traversal.steps.len())),
            _ => self.0.resolve(traversal),
        }
    }
}

/// A secret that lacks its quotes is taken for a reference, which an error would spell out.
fn without_bare_word(error: Diagnostic) -> Diagnostic {
    let Some(span) = &error.span else {
        return error;
    };
    let before = span.file.text().get(..span.start).unwrap_or_default();
    let starts_value = before.trim_end_matches([' ', '\t']).ends_with(['=', '{']);
    let root = span.text().split(['.', '[']).next().unwrap_or_default();
    let is_known = ["var", "local", "path", "terraform", "tofu", "key_provider"].contains(&root);
    let is_repeated = error.detail.contains(root) || error.summary.contains(root);
    if !starts_value || !is_identifier(root) || is_known || !is_repeated {
        return error;
    }
    let detail = "A name here is not that of a variable, a local or a function.";
    (Diagnostic::error("Invalid encryption configuration", detail).at(span))
        .hint("If it is text, put it in quotes.")
}

fn known(value: &Value, span: &Span) -> Result<Value, Diagnostics> {
    if value.is_wholly_known() {
        return Ok(value.unmark_deep().0);
    }
    let detail = "A value here is not known before the state has been read.";
    let error = Diagnostic::error("Invalid encryption configuration", detail).at(span);
    Err(error
        .hint("Build it from literals, variables and locals alone.")
        .into())
}
