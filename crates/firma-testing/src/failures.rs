//! Tells the conditions that a run expects to fail from those that it does not.

use std::cell::RefCell;
use std::collections::BTreeSet;

use firma_config::address::InstanceKey;
use firma_config::testing::TestRun;
use firma_config::{Condition, Module};
use firma_syntax::{Diagnostic, Diagnostics, Severity, Span};

/// Put before the summary of what is expected, which the engine passes on like any other failure.
const EXPECTED: &str = "Expected: ";

pub(crate) struct Failures {
    /// Each condition that is expected to fail, with the instance and the position of the element.
    awaited: Vec<(Span, Option<InstanceKey>, usize)>,
    /// The positions in `expect_failures` that have come true.
    met: RefCell<BTreeSet<usize>>,
    /// The warnings of checks that were not expected.
    surprises: RefCell<Vec<Diagnostic>>,
}

impl Failures {
    pub(crate) fn new(run: &TestRun, module: &Module) -> Self {
        let mut awaited = Vec::new();
        for (position, expected) in run.expected.iter().enumerate() {
            let rules = conditions(module, &expected.block).into_iter();
            awaited.extend(rules.map(|it| (it.span.clone(), expected.key.clone(), position)));
        }
        Self {
            awaited,
            met: RefCell::default(),
            surprises: RefCell::default(),
        }
    }

    pub(crate) fn hear(
        &self,
        rule: &Condition,
        key: Option<&InstanceKey>,
        said: &mut [Diagnostic],
    ) {
        let awaited = self.awaited.iter();
        let fitting = awaited.filter(|(span, wanted, _)| {
            *span == rule.span && (wanted.is_none() || wanted.as_ref() == key)
        });
        let positions: Vec<_> = fitting.map(|(.., position)| *position).collect();
        if positions.is_empty() {
            let verdict = said.first().filter(|it| !it.is_error()).cloned();
            return self.surprises.borrow_mut().extend(verdict);
        }
        self.met.borrow_mut().extend(positions);
        said.iter_mut()
            .for_each(|it| it.summary.insert_str(0, EXPECTED));
    }

    /// `found` without what was expected. A check that fails is an error in a test.
    pub(crate) fn unexpected(&self, found: Diagnostics) -> Diagnostics {
        let mut others = Vec::from_iter(found);
        others.retain(|it| !it.summary.starts_with(EXPECTED) && !self.is_surprise(it));
        // These are not taken from `found`, which lacks what the plan has said already.
        for mut surprise in self.surprises.take() {
            surprise.severity = Severity::Error;
            others.push(surprise);
        }
        others.into_iter().collect()
    }

    /// What there is to say of a plan that is to be applied. Checks count only after that, and a
    /// failure that stops the plan is an error, expected or not.
    pub(crate) fn before_apply(&self, run: &TestRun, found: Diagnostics) -> Diagnostics {
        let mut told = Diagnostics::new();
        for mut it in found {
            let summary = it.summary.strip_prefix(EXPECTED).map(String::from);
            match summary {
                Some(summary) if it.is_error() => {
                    let detail =
                        "The run expects this failure, but cannot apply a plan that failed.";
                    let warning = Diagnostic::warning("Expected failure while planning", detail);
                    told.push(
                        warning
                            .at(&run.span)
                            .hint("Add \"command = plan\" to the run."),
                    );
                    it.summary = summary;
                    told.push(it);
                }
                None if !self.is_surprise(&it) => told.push(it),
                _ => {}
            }
        }
        self.met.take();
        self.surprises.take();
        told
    }

    /// An error for each failure that was expected in vain.
    pub(crate) fn missing(&self, run: &TestRun) -> Diagnostics {
        let met = self.met.borrow();
        let missing = run
            .expected
            .iter()
            .enumerate()
            .filter(|(at, _)| !met.contains(at));
        let errors = missing.map(|(_, expected)| {
            let detail = format!("No condition of {} has failed.", expected.span.text());
            Diagnostic::error("Missing expected failure", detail).at(&expected.span)
        });
        errors.collect()
    }

    fn is_surprise(&self, it: &Diagnostic) -> bool {
        let surprises = self.surprises.borrow();
        !it.is_error()
            && surprises
                .iter()
                .any(|own| own.summary == it.summary && own.span == it.span)
    }
}

/// The conditions of the block whose address is `block`.
fn conditions<'a>(module: &'a Module, block: &str) -> Vec<&'a Condition> {
    let rules = match block.split_once('.') {
        Some(("var", name)) => module.variables.get(name).map(|it| &it.validations),
        Some(("output", name)) => module.outputs.get(name).map(|it| &it.preconditions),
        Some(("check", name)) => module.checks.get(name).map(|it| &it.asserts),
        _ => {
            let found = block.parse().ok().and_then(|it| module.resources.get(&it));
            let lifecycles = found.into_iter().map(|it| &it.lifecycle);
            return lifecycles
                .flat_map(|it| it.preconditions.iter().chain(&it.postconditions))
                .collect();
        }
    };
    rules.into_iter().flatten().collect()
}
