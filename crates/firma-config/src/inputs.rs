//! The values given for the root module's variables.
//!
//! Of several values for one variable the last wins, in this order: the environment,
//! `terraform.tfvars`, `terraform.tfvars.json`, the `*.auto.tfvars` files by name, and the command
//! line from left to right. Defaults, conversion and validation are the engine's.
//!
//! No span made here covers a line that holds the value of a sensitive variable, because a
//! diagnostic shows the lines of its span.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::sync::Arc;

use firma_environment::Environment;
use firma_lang::evaluate_constant;
use firma_syntax::{
    Attribute, Diagnostic, Diagnostics, SourceFile, Span, parse_expression, parse_file,
};
use firma_value::Value;

use crate::files::read_source;
use crate::{Files, Module, Variable};

const ENVIRONMENT_PREFIX: &str = "TF_VAR_";
const UNDECLARED: &str = "Value for undeclared variable";
/// Shared files set many variables that one module does not have.
const UNDECLARED_SHOWN: usize = 2;

/// The value given for one variable.
#[derive(Clone, Debug)]
pub struct Input {
    /// The value as written: not converted, and not marked.
    pub value: Value,
    /// Its text, unless showing that would show a sensitive value.
    pub span: Option<Span>,
    /// Who gave it.
    pub origin: Origin,
}

/// Where an [`Input`] comes from. Displays as a phrase that can follow "set by".
#[derive(Clone, Debug, PartialEq, Eq, derive_more::Display)]
pub enum Origin {
    /// The environment variable of this name.
    #[display("the environment variable {_0}")]
    Environment(Arc<str>),
    /// A file of values.
    #[display("{path} line {line}")]
    File {
        /// Its path.
        path: Arc<str>,
        /// The line of the assignment.
        line: usize,
    },
    /// A `-var` option.
    #[display("a -var option")]
    CommandLine,
    /// The answer to a question.
    #[display("the answer at the prompt")]
    Prompt,
}

/// An option of the command line that gives values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// `-var NAME=VALUE`
    Var(String),
    /// `-var-file PATH`
    VarFile(String),
}

/// All that may give values.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    /// The files around the root module.
    pub files: &'a dyn Files,
    /// Its variables named `TF_VAR_*` count.
    pub environment: &'a Environment,
    /// The options of the command line.
    pub arguments: &'a [Argument],
}

impl Sources<'_> {
    /// Gathers the values for the variables of `root`. Those with errors are left out.
    pub fn collect(
        self,
        root: &Module,
        diagnostics: &mut Diagnostics,
    ) -> BTreeMap<Arc<str>, Input> {
        Collector::new(root, self.files, diagnostics).all_sources(self)
    }

    /// Like [`Self::collect`], for `variables` alone: values for any others are no mistake.
    pub fn collect_some(
        self,
        variables: &BTreeMap<Arc<str>, Arc<Variable>>,
    ) -> Result<BTreeMap<Arc<str>, Input>, Diagnostics> {
        let root = Module {
            variables: variables.clone(),
            ..Module::default()
        };
        let mut found = Diagnostics::new();
        let mut collector = Collector::new(&root, self.files, &mut found);
        collector.others_may_be_secret = true;
        let inputs = collector.all_sources(self);
        let others = found.into_iter().filter(|it| it.summary != UNDECLARED);
        others.collect::<Diagnostics>().into_result(inputs)
    }
}

/// Like [`Sources::collect`], from the command line alone.
pub fn collect_options(
    root: &Module,
    files: &dyn Files,
    arguments: &[Argument],
    diagnostics: &mut Diagnostics,
) -> BTreeMap<Arc<str>, Input> {
    let mut collector = Collector::new(root, files, diagnostics);
    collector.arguments(arguments);
    collector.finish()
}

/// The files among `names` that are read without being named, in the order of their reading.
pub fn automatic(names: &[String]) -> impl Iterator<Item = &String> {
    let stem = |name: &'_ String| name.strip_suffix(".json").unwrap_or(name).to_owned();
    let main = names
        .iter()
        .filter(move |name| stem(name) == "terraform.tfvars");
    main.chain(
        names
            .iter()
            .filter(move |name| stem(name).ends_with(".auto.tfvars")),
    )
}

/// Reads `text` as a value for `variable`: as a string if it has no type or a primitive one, and
/// otherwise as an expression.
pub fn parse(variable: &Variable, text: &str, origin: Origin) -> Result<Input, Diagnostics> {
    let file = SourceFile::new(format!("<value for var.{}>", variable.name), text);
    let constraint = variable.constraint.as_ref();
    let value = if constraint.is_none_or(|constraint| constraint.ty().is_primitive()) {
        Ok(Value::string(text))
    } else {
        parse_expression(&file).and_then(|expr| evaluate_constant(&expr))
    };
    input(
        variable,
        value,
        (!variable.is_secret()).then(|| Span::whole(&file)),
        origin,
    )
}

/// Without a `span`, the errors in `value` may quote a secret, and only their summaries are kept.
fn input(
    variable: &Variable,
    value: Result<Value, Diagnostics>,
    span: Option<Span>,
    origin: Origin,
) -> Result<Input, Diagnostics> {
    let name = &variable.name;
    let explain = |error: Diagnostic| {
        match (&span, &error.hint) {
        (None, _) => withheld(&error, &format!("The value for var.{name}, set by {origin},")),
        (Some(_), None) => error.hint(format!(
            "The value for var.{name}, set by {origin}, is read as a constant: put strings in quotes."
        )),
        (Some(_), Some(_)) => error,
    }
    };
    let value = value.map_err(|errors| errors.into_iter().map(explain).collect::<Diagnostics>())?;
    Ok(Input {
        value,
        span,
        origin,
    })
}

fn withheld(error: &Diagnostic, subject: &str) -> Diagnostic {
    let detail = format!("{subject} is not valid. It is not shown, as it may hold a secret.");
    Diagnostic::new(error.severity, &error.summary, detail)
}

/// A value that is read only if no later one replaces it.
enum Given {
    Text(String),
    Assignment { attribute: Attribute, hidden: bool },
}

struct Collector<'a> {
    root: &'a Module,
    files: &'a dyn Files,
    given: BTreeMap<Arc<str>, (&'a Variable, Given, Origin)>,
    undeclared: BTreeMap<Arc<str>, Origin>,
    /// Whether a name that `root` lacks may be that of a sensitive variable elsewhere.
    others_may_be_secret: bool,
    diagnostics: &'a mut Diagnostics,
}

impl<'a> Collector<'a> {
    fn new(root: &'a Module, files: &'a dyn Files, diagnostics: &'a mut Diagnostics) -> Self {
        Self {
            root,
            files,
            given: BTreeMap::new(),
            undeclared: BTreeMap::new(),
            others_may_be_secret: false,
            diagnostics,
        }
    }

    fn all_sources(mut self, sources: Sources<'_>) -> BTreeMap<Arc<str>, Input> {
        for (name, text) in sources.environment.variables() {
            self.environment_variable(name, text);
        }
        self.automatic_files();
        self.arguments(sources.arguments);
        self.finish()
    }

    fn arguments(&mut self, arguments: &[Argument]) {
        for argument in arguments {
            match argument {
                Argument::Var(assignment) => self.option(assignment),
                Argument::VarFile(path) => self.file(path),
            }
        }
    }

    /// Notes a value, and says whether its variable is declared.
    fn give(&mut self, name: &str, given: Given, origin: Origin) -> bool {
        let Some(variable) = self.root.variables.get(name) else {
            return false;
        };
        self.given
            .insert(variable.name.clone(), (variable, given, origin));
        true
    }

    /// One environment serves many configurations, so undeclared variables are no mistake.
    fn environment_variable(&mut self, name: &str, text: &OsStr) {
        if let Some(variable) = name.strip_prefix(ENVIRONMENT_PREFIX) {
            self.give(
                variable,
                Given::Text(text.to_string_lossy().into_owned()),
                Origin::Environment(name.into()),
            );
        }
    }

    fn automatic_files(&mut self) {
        let names = self.files.list(".").map_err(|error| {
            let detail = format!("Cannot list the root module's folder: {error}.");
            Diagnostic::error("Failed to read variables file", detail)
        });
        let names = self.diagnostics.take(names).unwrap_or_default();
        automatic(&names).for_each(|name| self.file(name));
    }

    fn option(&mut self, assignment: &str) {
        let Some((name, text)) = assignment.split_once('=') else {
            self.diagnostics.push(
                Diagnostic::error("Invalid -var option", "One -var option has no equals sign.")
                    .hint("Write -var NAME=VALUE, or -var-file PATH for a file."),
            );
            return;
        };
        if !self.give(name, Given::Text(text.to_owned()), Origin::CommandLine) {
            let error = self.undeclared(name, &Origin::CommandLine);
            self.diagnostics.push(error);
        }
    }

    fn file(&mut self, path: &str) {
        let file = read_source(self.files, path, "Failed to read variables file");
        let file = file.map_err(|error| self.hide_snippet(error));
        let Some(file) = self.diagnostics.take(file) else {
            return;
        };
        let (body, mut problems) = parse_file(&file);
        let attributes = body.just_attributes(&mut problems);
        for problem in problems {
            self.diagnostics.push(self.hide_snippet(problem));
        }
        let is_sensitive = |attribute: &&Attribute| {
            self.root
                .variables
                .get(&attribute.name)
                .map_or(self.others_may_be_secret, |variable| variable.is_secret())
        };
        let lines = |span: &Span| span.line()..=span.last_line();
        let secret_lines: HashSet<usize> = attributes
            .iter()
            .filter(is_sensitive)
            .flat_map(|found| lines(&found.span))
            .collect();
        for attribute in attributes {
            let name = attribute.name.clone();
            let origin = Origin::File {
                path: path.into(),
                line: attribute.span.line(),
            };
            let hidden = lines(&attribute.span).any(|line| secret_lines.contains(&line));
            if !self.give(
                &name,
                Given::Assignment { attribute, hidden },
                origin.clone(),
            ) {
                self.undeclared.insert(name, origin);
            }
        }
    }

    /// In a file that does not parse, nobody knows where a sensitive variable's value ends.
    fn hide_snippet(&self, problem: Diagnostic) -> Diagnostic {
        let Some(span) = &problem.span else {
            return problem;
        };
        let mut sensitive = self
            .root
            .variables
            .values()
            .filter(|variable| variable.is_secret());
        let is_named = sensitive.any(|variable| span.file.text().contains(&*variable.name));
        if is_named || self.others_may_be_secret {
            withheld(
                &problem,
                &format!("Line {} of {}", span.line(), span.file.name()),
            )
        } else {
            problem
        }
    }

    fn undeclared(&self, name: &str, origin: &Origin) -> Diagnostic {
        let detail = format!("The root module has no variable {name:?}, which is set by {origin}.");
        let diagnostic = match origin {
            Origin::CommandLine => Diagnostic::error(UNDECLARED, detail),
            _ => Diagnostic::warning(UNDECLARED, detail),
        };
        diagnostic
            .hint("Declare it with a variable block, or remove the value.")
            .suggesting(name, self.root.variables.keys())
    }

    fn finish(self) -> BTreeMap<Arc<str>, Input> {
        for (name, origin) in self.undeclared.iter().take(UNDECLARED_SHOWN) {
            self.diagnostics.push(self.undeclared(name, origin));
        }
        if let more @ 1.. = self.undeclared.len().saturating_sub(UNDECLARED_SHOWN) {
            let detail = format!("Files set {more} more that the root module does not declare.");
            self.diagnostics.push(Diagnostic::warning(
                "Values for undeclared variables",
                detail,
            ));
        }
        let mut inputs = BTreeMap::new();
        for (name, (variable, given, origin)) in self.given {
            let read = match given {
                Given::Text(text) => parse(variable, &text, origin),
                Given::Assignment { attribute, hidden } => {
                    let value = evaluate_constant(&attribute.expr.literally());
                    input(
                        variable,
                        value,
                        (!hidden).then_some(attribute.expr.span),
                        origin,
                    )
                }
            };
            inputs.extend(self.diagnostics.take(read).map(|input| (name, input)));
        }
        inputs
    }
}
