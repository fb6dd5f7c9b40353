//! What `var` and `run` stand for in a test file.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use firma_config::inputs::{Input, Origin};
use firma_config::testing::{TestFile, TestRun};
use firma_config::{Given, Module, Variable};
use firma_lang::{Evaluator, FunctionSettings, Functions, Scope};
use firma_syntax::{Attribute, Body, Diagnostic, Diagnostics, Expr, Span, Traversal};
use firma_value::Value;
use firma_value::schema::Block;

use crate::Outside;

/// Names of runs.
type Runs = BTreeSet<Arc<str>>;

/// How long a chain of variables that refer to one another may be.
const MAX_CHAIN: usize = 200;

pub(crate) struct FileScope {
    pub(crate) file: Arc<TestFile>,
    outside: Outside,
    functions: Functions,
    /// An object with the outputs of each run so far.
    pub(crate) outputs: RefCell<BTreeMap<Arc<str>, Value>>,
    /// Each variable is evaluated once, when it is first needed. With it are the runs that it uses.
    values: RefCell<BTreeMap<Arc<str>, (Value, Runs)>>,
    /// The variables that are being evaluated.
    chain: RefCell<Vec<Arc<str>>>,
    /// The runs whose outputs have been used.
    pub(crate) used: RefCell<Runs>,
}

/// What a run gives to its module.
pub(crate) struct Inputs {
    pub(crate) declared: BTreeMap<Arc<str>, Input>,
    /// What only its assertions can see.
    pub(crate) others: BTreeMap<Arc<str>, Value>,
}

impl FileScope {
    pub(crate) fn new(file: &Arc<TestFile>, outside: &Outside) -> Self {
        Self {
            file: file.clone(),
            outside: outside.for_file(&file.path),
            functions: Functions::new(FunctionSettings {
                environment: outside.environment.clone(),
                ..FunctionSettings::default()
            }),
            outputs: RefCell::default(),
            values: RefCell::default(),
            chain: RefCell::default(),
            used: RefCell::default(),
        }
    }

    pub(crate) fn evaluator(&self) -> Evaluator<'_> {
        Evaluator::new(self, &self.functions)
    }

    /// The value of `expr`, which must be known.
    pub(crate) fn evaluate(&self, expr: &Expr) -> Result<Value, Diagnostics> {
        known(self.evaluator().evaluate(expr)?, &expr.span)
    }

    /// The value of a `provider` block.
    pub(crate) fn decode(&self, body: &Body, schema: &Block) -> Result<Value, Diagnostics> {
        known(self.evaluator().decode(body, schema)?, &body.start_span())
    }

    /// The values for the variables of `module`: the run's, or else the file's, or else those from
    /// outside.
    pub(crate) fn inputs(
        &self,
        run: &TestRun,
        module: &Module,
        diagnostics: &mut Diagnostics,
    ) -> Option<Inputs> {
        let mut errors = Diagnostics::new();
        let mut unset = module.variables.clone();
        unset.retain(|name, _| !run.variables.contains_key(name));
        let (mut declared, mut others) = (BTreeMap::new(), BTreeMap::new());
        for (name, entry) in &run.variables {
            let Some(value) = errors.take(self.evaluate(&entry.expr)) else {
                continue;
            };
            match module.variables.get(name) {
                Some(variable) => {
                    drop(declared.insert(name.clone(), input(variable, value, &entry.expr.span)))
                }
                None => {
                    diagnostics.extend(unused(run, entry));
                    others.insert(name.clone(), value);
                }
            }
        }
        unset.retain(|name, variable| {
            let Some(span) = self.place_of(name) else {
                return true;
            };
            let value = errors.take(self.variable(name, span));
            declared.extend(value.map(|it| (name.clone(), input(variable, it, span))));
            false
        });
        declared.extend(errors.take(self.outside.values(&unset)).unwrap_or_default());
        diagnostics.take(errors.into_result(Inputs { declared, others }))
    }

    /// The errors in the file's variables, also in those that no run has needed.
    pub(crate) fn check_variables(&self) -> Diagnostics {
        let names = self.file.variables.keys().chain(self.file.declared.keys());
        let results = names.filter_map(|name| self.variable(name, self.place_of(name)?).err());
        results.flatten().collect()
    }

    fn place_of(&self, name: &str) -> Option<&Span> {
        let entry = self.file.variables.get(name).map(|it| &it.expr.span);
        entry.or_else(|| self.file.declared.get(name).map(|it| &it.span))
    }

    /// The value of `var.NAME`, which is mentioned at `span`.
    fn variable(&self, name: &Arc<str>, span: &Span) -> Result<Value, Diagnostics> {
        if let Some((value, runs)) = self.values.borrow().get(name) {
            self.used.borrow_mut().extend(runs.iter().cloned());
            return Ok(value.clone());
        }
        // Within its own definition, a name stands for the value from outside.
        if self.chain.borrow().contains(name) {
            return self.given_outside(name, span);
        }
        if self.chain.borrow().len() == MAX_CHAIN {
            let detail = format!("More than {MAX_CHAIN} variables each need the next.");
            return Err(Diagnostic::error("Variables nested too deeply", detail)
                .at(span)
                .into());
        }
        let before = self.used.take();
        self.chain.borrow_mut().push(name.clone());
        let value = match (self.file.variables.get(name), self.file.declared.get(name)) {
            (Some(entry), _) => self.evaluate(&entry.expr),
            (None, Some(variable)) => self.declared(variable),
            (None, None) => self.given_outside(name, span),
        };
        self.chain.borrow_mut().pop();
        let runs = self.used.replace(before);
        self.used.borrow_mut().extend(runs.iter().cloned());
        self.values
            .borrow_mut()
            .insert(name.clone(), (value.clone()?, runs));
        value
    }

    fn declared(&self, variable: &Arc<Variable>) -> Result<Value, Diagnostics> {
        let inputs = self
            .outside
            .values(&[(variable.name.clone(), variable.clone())].into())?;
        let given = inputs.get(&variable.name).map(Given::from);
        Ok(variable
            .accept(given.as_ref())?
            .with_marks(variable.marks()))
    }

    fn given_outside(&self, name: &Arc<str>, span: &Span) -> Result<Value, Diagnostics> {
        self.outside.undeclared(name, span)?.ok_or_else(|| {
            let detail =
                format!("Neither the test file nor anything outside gives var.{name} a value.");
            let error = Diagnostic::error("Reference to unavailable variable", detail).at(span);
            error
                .suggesting(name, self.file.variables.keys().filter(|it| *it != name))
                .into()
        })
    }

    fn run(&self, name: &Arc<str>, span: &Span) -> Result<Value, Diagnostic> {
        self.used.borrow_mut().insert(name.clone());
        self.outputs.borrow().get(name).cloned().ok_or_else(|| {
            let names = self.file.runs.iter().map(|it| &it.name);
            let error = if names.clone().any(|it| it == name) {
                let detail = format!("run.{name} has not ended yet, so it has no outputs.");
                Diagnostic::error("Reference to unavailable run block", detail)
                    .hint("Move that run before the one that needs it.")
            } else {
                let detail = format!("The test file has no run named {name:?}.");
                Diagnostic::error("Reference to unknown run block", detail).suggesting(name, names)
            };
            error.at(span)
        })
    }
}

impl Scope for FileScope {
    fn resolve(&self, traversal: &Traversal) -> Result<(Value, usize), Diagnostic> {
        let span = &traversal.span;
        let value = match (&*traversal.root, traversal.attribute(0)) {
            ("var", Some(name)) => self
                .variable(name, span)
                .map_err(|errors| errors[0].clone())?,
            ("run", Some(name)) => self.run(name, span)?,
            _ => {
                let detail = "Outside an assertion, a test file has only var.NAME and run.NAME.";
                return Err(Diagnostic::error("Invalid reference", detail).at(span));
            }
        };
        Ok((value, 1))
    }
}

fn known(value: Value, span: &Span) -> Result<Value, Diagnostics> {
    if value.is_wholly_known() {
        return Ok(value);
    }
    let detail = "This uses an output of a run that only plans, and that plan does not know it.";
    let error = Diagnostic::error("Reference to unknown value", detail).at(span);
    Err(error
        .hint("Let that run apply, or override what it rests on during the plan.")
        .into())
}

fn input(variable: &Variable, value: Value, span: &Span) -> Input {
    Input {
        value,
        span: Some(span.clone()).filter(|_| variable.marks().is_empty()),
        origin: Origin::File {
            path: span.file.name().into(),
            line: span.line(),
        },
    }
}

/// The warning for a value that the module has no variable for, unless an assertion uses it.
fn unused(run: &TestRun, entry: &Attribute) -> Option<Diagnostic> {
    let exprs = run
        .asserts
        .iter()
        .flat_map(|it| [&it.condition, &it.error_message]);
    let mut references = exprs.flat_map(Expr::traversals);
    let is_used = references.any(|it| &*it.root == "var" && it.attribute(0) == Some(&entry.name));
    let detail = format!("The module under test has no variable {:?}.", entry.name);
    (!is_used)
        .then(|| Diagnostic::warning("Value for undeclared variable", detail).at(&entry.name_span))
}
