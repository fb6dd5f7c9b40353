//! Evaluation while loading, of what is known before any provider runs: variables, locals, paths
//! and pure functions. Only what a `source`, a `version` or a `const` variable needs is evaluated.
//!
//! Terraform allows only `const` variables here, and OpenTofu any. firma follows OpenTofu, and
//! holds a `const` variable to its promise as Terraform does.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use firma_environment::Environment;
use firma_lang::{Evaluator, FunctionSettings, Functions, Scope};
use firma_syntax::{Diagnostic, Diagnostics, Expr, Traversal};
use firma_value::{Type, Value, convert};

use crate::inputs::{Argument, Input, Sources};
use crate::{Files, Given, Module, ModuleCall, Reference, Subject, Variable};

/// What a configuration may depend on, besides its files, while it is loaded.
#[derive(Default)]
pub struct LoadOptions<'a> {
    /// Its variables named `TF_VAR_*` count, and paths given to functions start at its folder.
    pub environment: Environment,
    /// The `-var` and `-var-file` options.
    pub arguments: &'a [Argument],
    /// The value of `terraform.workspace`, if it is known.
    pub workspace: Option<&'a str>,
    /// The value of `path.cwd`.
    pub original_dir: PathBuf,
    /// Which module is the root.
    pub entry: crate::Entry<'a>,
    /// Where the modules that are not local are. Without it, none is installed.
    pub packages: Option<&'a dyn crate::Packages>,
}

/// What the modules of one configuration share.
pub(super) struct Outside<'a> {
    files: &'a dyn Files,
    options: &'a LoadOptions<'a>,
    functions: Functions,
    /// Read when first needed, so that `init` and `validate` need no values otherwise.
    inputs: OnceCell<Result<BTreeMap<Arc<str>, Input>, Diagnostics>>,
}

impl<'a> Outside<'a> {
    pub(super) fn new(files: &'a dyn Files, options: &'a LoadOptions<'a>) -> Self {
        Self {
            files,
            options,
            functions: Functions::new(FunctionSettings {
                environment: options.environment.clone(),
                pure_only: true,
                plan_timestamp: None,
            }),
            inputs: OnceCell::new(),
        }
    }

    /// Warnings are left to the commands that use all the values.
    fn input(&self, root: &Module, name: &str) -> Result<Option<Given>, Diagnostics> {
        let inputs = self.inputs.get_or_init(|| {
            let sources = Sources {
                files: self.files,
                environment: &self.options.environment,
                arguments: self.options.arguments,
            };
            let mut found = Diagnostics::new();
            let inputs = sources.collect(root, &mut found);
            found.into_result(inputs)
        });
        let inputs = inputs.as_ref().map_err(Clone::clone)?;
        Ok(inputs.get(name).map(Given::from))
    }
}

/// The variables and locals of a module in its place in the tree of calls. What only a plan can
/// tell is unknown.
pub(super) struct Statics<'a> {
    outside: &'a Outside<'a>,
    module: &'a Module,
    caller: Option<(&'a Statics<'a>, &'a ModuleCall)>,
    values: RefCell<HashMap<Subject, Value>>,
    /// The variables that were used, and whose validations have not been checked yet.
    unchecked: RefCell<Vec<(Arc<Variable>, Option<Given>)>>,
}

impl<'a> Statics<'a> {
    pub(super) fn root(outside: &'a Outside<'a>, module: &'a Module) -> Self {
        Self {
            outside,
            module,
            caller: None,
            values: RefCell::default(),
            unchecked: RefCell::default(),
        }
    }

    pub(super) fn enter(&'a self, call: &'a ModuleCall, child: &'a Module) -> Self {
        Self {
            caller: Some((self, call)),
            ..Self::root(self.outside, child)
        }
    }

    fn outermost(&self) -> &Module {
        self.caller.map_or(self.module, |(it, _)| it.outermost())
    }

    /// The value of `expr`, once the variables that it rests on have passed their validations.
    pub(super) fn evaluate(&self, expr: &Expr) -> Result<Value, Diagnostics> {
        let value = self.value(expr)?;
        self.validate()?;
        Ok(value)
    }

    /// Like [`Self::evaluate`], for `work` that evaluates `parts` in a `scope` around this one.
    pub(super) fn evaluate_in(
        &self,
        scope: &dyn Scope,
        parts: &[Expr],
        work: impl FnOnce(Evaluator<'_>) -> Result<Value, Diagnostics>,
    ) -> Result<Value, Diagnostics> {
        parts.iter().try_for_each(|it| self.settle(it))?;
        let value = work(Evaluator::new(scope, &self.outside.functions))?;
        self.validate().map(|()| value)
    }

    /// Checks that each `const` variable has a value by now.
    pub(super) fn check_constants(&self) -> Result<(), Diagnostics> {
        let mut errors = Diagnostics::new();
        for variable in self.module.variables.values().filter(|it| it.constant) {
            let value = errors.take(self.variable(variable));
            if value.is_some_and(|value| !value.is_wholly_known()) {
                let argument = self
                    .caller
                    .and_then(|(_, call)| call.arguments.get(&variable.name));
                let detail = format!(
                    "var.{} is declared const, but this value is not known before a plan.",
                    variable.name
                );
                errors.push(
                    Diagnostic::error("Const variables must be known", detail)
                        .at(argument.map_or(&variable.span, |it| &it.expr.span))
                        .hint("Build it from literals, variables and locals alone."),
                );
            }
        }
        errors.take(self.validate());
        errors.into_result(())
    }

    fn value(&self, expr: &Expr) -> Result<Value, Diagnostics> {
        self.settle(expr)?;
        self.evaluator().evaluate(expr)
    }

    fn evaluator(&self) -> Evaluator<'_> {
        Evaluator::new(self, &self.outside.functions)
    }

    /// Gives a value to each variable and local that `expr` needs. A chain of locals can be as
    /// long as a file, so this keeps a stack of its own.
    fn settle(&self, expr: &Expr) -> Result<(), Diagnostics> {
        let mut path: Vec<Arc<str>> = Vec::new();
        let mut on_path = HashSet::new();
        let mut needs = vec![references(expr)];
        while let Some(pending) = needs.last_mut() {
            match pending.pop().map(|it| it.subject) {
                Some(subject) if self.values.borrow().contains_key(&subject) => {}
                Some(Subject::Variable(name)) => {
                    if let Some(variable) = self.module.variables.get(&name) {
                        self.variable(variable)?;
                    }
                }
                Some(Subject::Local(name)) => {
                    if let Some(local) = self.module.locals.get(&name) {
                        if !on_path.insert(name.clone()) {
                            return Err(cycle(&path, &name).at(&local.span).into());
                        }
                        path.push(name);
                        needs.push(references(&local.expr));
                    }
                }
                Some(_) => {}
                None => {
                    needs.pop();
                    if let Some(name) = path.pop() {
                        let value = self.evaluator().evaluate(&self.module.locals[&name].expr)?;
                        on_path.remove(&name);
                        self.values.borrow_mut().insert(Subject::Local(name), value);
                    }
                }
            }
        }
        Ok(())
    }

    fn variable(&self, variable: &Arc<Variable>) -> Result<Value, Diagnostics> {
        let subject = Subject::Variable(variable.name.clone());
        if let Some(value) = self.values.borrow().get(&subject) {
            return Ok(value.clone());
        }
        let given = match self.caller {
            None => self.outside.input(self.module, &variable.name)?,
            Some((caller, call)) => match call.arguments.get(&variable.name) {
                Some(it) => Some(Given::written(caller.value(&it.expr)?, &it.expr.span)),
                None => None,
            },
        };
        let value = variable
            .accept(given.as_ref())?
            .with_marks(variable.marks());
        self.values.borrow_mut().insert(subject, value.clone());
        self.unchecked.borrow_mut().push((variable.clone(), given));
        Ok(value)
    }

    /// Nothing is fetched from a source that a validation forbids. A rule that cannot be
    /// evaluated yet is left to the plan.
    fn validate(&self) -> Result<(), Diagnostics> {
        let next = || self.unchecked.borrow_mut().pop();
        while let Some((variable, given)) = next() {
            for rule in &variable.validations {
                let holds = self.typed(&rule.condition, &Type::Bool);
                if holds.and_then(|it| it.as_bool()) != Some(false) {
                    continue;
                }
                let message = self.typed(&rule.error_message, &Type::String);
                let message = message.filter(|it| !it.contains_marks());
                let message = message.as_ref().and_then(Value::as_str);
                let message = message.map_or("The error message cannot be shown.", str::trim);
                let detail = format!("{message}\n\nThe rule is at {}.", rule.condition.span);
                let given_at = given.as_ref().and_then(Given::span);
                let mut error = Diagnostic::error("Invalid value for variable", detail)
                    .at(given_at.unwrap_or(&variable.span));
                error.values = self.evaluator().describe(&rule.condition);
                return Err(error.into());
            }
        }
        self.caller.map_or(Ok(()), |(caller, _)| caller.validate())
    }

    fn typed(&self, expr: &Expr, ty: &Type) -> Option<Value> {
        convert(&self.value(expr).ok()?, ty).ok()
    }
}

impl Scope for Statics<'_> {
    fn resolve(&self, traversal: &Traversal) -> Result<(Value, usize), Diagnostic> {
        let reference = Reference::parse(traversal)?;
        reference.check_in(self.module)?;
        let options = self.outside.options;
        let value = match &reference.subject {
            Subject::PathModule => Some(Value::string(self.module.dir.clone())),
            Subject::PathRoot => Some(Value::string(self.outermost().dir.clone())),
            Subject::PathCwd => Some(Value::string(&*options.original_dir.to_string_lossy())),
            Subject::Workspace => options.workspace.map(Value::string),
            other => self.values.borrow().get(other).cloned(),
        };
        Ok((value.unwrap_or_else(Value::dynamic), reference.used))
    }
}

/// Mistakes in them are left for evaluation to report.
pub(super) fn references(expr: &Expr) -> Vec<Reference> {
    let traversals = expr.traversals();
    let parsed = traversals.iter().map(|it| Reference::parse(it));
    parsed.flatten().collect()
}

fn cycle(path: &[Arc<str>], again: &Arc<str>) -> Diagnostic {
    let circle = path.iter().skip_while(|name| *name != again);
    let names: Vec<_> = circle.map(|name| format!("local.{name}")).collect();
    let summary = match &names[..] {
        [_] => "Self-referencing local value".to_owned(),
        _ => format!("Cycle: {}", names.join(", ")),
    };
    Diagnostic::error(summary, format!("local.{again} needs its own value."))
        .hint("Remove one of the references on this path.")
}
