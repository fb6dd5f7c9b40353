//! `templatefile` and `templatestring`.

use firma_syntax::{
    AccessorKind, Diagnostic, Expr, ExprKind, SourceFile, Traversal, is_identifier, parse_template,
    suggest,
};
use firma_value::{Entries, Marks, Type, Value, convert};

use super::call::{Argument, Site, failure, listed};
use super::{Evaluation, Memo, Reach};
use crate::functions::CallError;
use crate::{Functions, Scope};

/// Where a template comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    File,
    String,
}

impl Origin {
    fn parameters(self) -> [&'static str; 2] {
        match self {
            Self::File => ["path", "vars"],
            Self::String => ["template", "vars"],
        }
    }

    fn invalid(self, index: usize, message: impl Into<String>) -> CallError {
        CallError::Argument {
            index,
            parameter: self.parameters()[index],
            message: message.into(),
        }
    }
}

/// The variables that a template was given.
struct Variables<'v>(Entries<'v>);

impl Scope for Variables<'_> {
    fn resolve(&self, traversal: &Traversal) -> Result<(Value, usize), Diagnostic> {
        let value = self.0.get(&traversal.root).ok_or_else(|| {
            let detail = format!("The template was given no {:?}.", traversal.root);
            Diagnostic::error("Unknown variable", detail).at(&traversal.span)
        })?;
        Ok((value.clone(), 0))
    }
}

impl Evaluation<'_> {
    /// As in Terraform, a template renders no other, which rules out endless recursion; and one
    /// from a string, which may have come from anywhere, reads no file.
    pub(super) fn permit(&self, function: &str) -> Result<(), CallError> {
        match self.origin {
            Some(_) if function.starts_with("template") => Err(failure(
                "a template cannot render another; pass the result in as a variable",
            )),
            Some(Origin::String) if function.starts_with("file") => {
                Err(failure("a template from a string cannot read files"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn render(
        &mut self,
        origin: Origin,
        functions: &Functions,
        site: &Site<'_>,
    ) -> Result<Value, CallError> {
        let [source, variables] = site.exactly(origin.parameters())?;
        let (source, source_errors) = self.catch(false, |this| this.argument(source));
        let (variables, failed) = self.attempt(|this| this.argument(variables));
        if failed || !source_errors.is_empty() && origin == Origin::File {
            return Ok(self.fail_with(source_errors));
        }
        if origin == Origin::String {
            check_string_source(&site.arguments[0], &source, &source_errors)?;
        }
        let source = convert(&source, &Type::String).map_err(|e| origin.invalid(0, e.message))?;
        if let Some(index) = [&source, &variables].iter().position(|it| it.is_null()) {
            return Err(origin.invalid(index, "it must not be null"));
        }
        let marks = source.marks() | variables.deep_marks();
        let (Some(text), true) = (source.as_str(), variables.is_known()) else {
            let is_string = origin == Origin::String && *variables.ty() != Type::Dynamic;
            let ty = if is_string {
                Type::String
            } else {
                Type::Dynamic
            };
            return Ok(Value::unknown(ty).not_null().with_marks(marks));
        };
        let is_public = self.may_show(&source);
        let template = load(origin, functions, text, is_public)?;
        let result = self.fill(origin, &template, &variables, is_public)?;
        Ok(result.not_null().with_marks(marks))
    }

    /// Evaluates a template in a scope of its own. Messages quote it only if it `is_public`.
    fn fill(
        &mut self,
        origin: Origin,
        template: &Expr,
        variables: &Value,
        is_public: bool,
    ) -> Result<Value, CallError> {
        let plain = variables.unmarked();
        let entries = plain.entries();
        let entries = entries.ok_or_else(|| origin.invalid(1, "a map or an object is required"))?;
        check_variables(template, entries, is_public && self.may_show(variables))
            .map_err(|message| origin.invalid(1, message))?;

        let (scope, memo) = (Variables(entries), Memo::default());
        let mut inner = Evaluation::new(&scope, self.functions, &memo);
        inner.provided = self.provided;
        (inner.origin, inner.budget, inner.quiet) = (Some(origin), self.budget, self.quiet);
        inner.secret = self.secret || variables.deep_marks() != Marks::NONE;
        let result = inner.value(template);
        self.budget = inner.budget;
        if inner.reach == Reach::INSTANCE {
            self.reads(Reach::INSTANCE);
        }
        for mut refusal in inner.refusals {
            refusal.span.take_if(|_| !is_public);
            self.refuse(refusal);
        }
        if !inner.errors.is_empty() {
            return Err(failure(faults(&inner.errors, is_public)));
        }
        match origin {
            _ if result.is_null() => Err(failure("the template's result is null")),
            Origin::File => Ok(result),
            Origin::String => convert(&result, &Type::String)
                .map_err(|error| failure(format!("the template's result is no text: {error}"))),
        }
    }
}

/// `templatestring` takes a reference: a string written in place has been rendered already.
fn check_string_source(
    argument: &Argument<'_>,
    value: &Value,
    errors: &[Diagnostic],
) -> Result<(), CallError> {
    let problem = if argument.expanded.is_some() || !is_reference(argument.expr) {
        "it must be a reference to a string, such as local.template".to_owned()
    } else if !errors.is_empty() {
        format!("it has no value:{}", listed(errors))
    } else if value.is_known() && *value.ty() != Type::String {
        "a string is required".to_owned()
    } else {
        return Ok(());
    };
    Err(Origin::String.invalid(0, problem))
}

fn is_reference(expr: &Expr) -> bool {
    match expr.kind() {
        ExprKind::Traversal(_) => true,
        ExprKind::Access { source, accessor } => {
            !matches!(accessor.kind, AccessorKind::Splat(_)) && is_reference(source)
        }
        _ => false,
    }
}

/// Parses the template that `source` is, or names.
fn load(
    origin: Origin,
    functions: &Functions,
    source: &str,
    is_public: bool,
) -> Result<Expr, CallError> {
    let file = match origin {
        Origin::File => {
            let text = functions.read_text(source).map_err(|problem| {
                let path = if is_public {
                    format!(" ({source})")
                } else {
                    String::new()
                };
                origin.invalid(0, problem + &path)
            })?;
            SourceFile::new(source, text)
        }
        Origin::String => SourceFile::new("<template>", source),
    };
    parse_template(&file).map_err(|errors| match origin {
        Origin::File => failure(faults(&errors, is_public)),
        Origin::String => origin.invalid(0, faults(&errors, is_public)),
    })
}

fn check_variables(template: &Expr, given: Entries<'_>, is_public: bool) -> Result<(), String> {
    if let Some(name) = given.keys().iter().find(|name| !is_identifier(name)) {
        let name = if is_public {
            format!("{name:?}")
        } else {
            "a key".to_owned()
        };
        return Err(format!("{name} cannot be the name of a variable"));
    }
    let mut used = template.traversals().into_iter();
    match used.find(|traversal| given.get(&traversal.root).is_none()) {
        None => Ok(()),
        Some(_) if !is_public => Err("it lacks a variable that the template uses".to_owned()),
        Some(Traversal { root, span, .. }) => {
            let advice = match suggest(root, given.keys()) {
                Some(meant) => format!("it has {meant:?}"),
                None => "write $${ for a literal ${".to_owned(),
            };
            Err(format!(
                "it lacks {root:?}, which is used at {span} ({advice})"
            ))
        }
    }
}

fn faults(errors: &[Diagnostic], is_public: bool) -> String {
    if !is_public {
        return "the template, which is sensitive, has errors".to_owned();
    }
    let with_values = |error: &Diagnostic| {
        let values = error.values.iter().map(|line| format!("\n  {line}"));
        format!("\n- {error}{}", values.collect::<String>())
    };
    let lines: String = errors.iter().map(with_values).collect();
    format!("the template has errors:{lines}")
}
