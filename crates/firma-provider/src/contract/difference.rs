//! What a check finds.

use firma_value::schema::Block;
use firma_value::{Marks, Path, Step, Type, Value};

/// One place where a value is not what it had to be.
///
/// What the schema or either checked value calls sensitive is marked so on both sides, and the path
/// stops at it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// Where it is.
    pub path: Path,
    /// Which rule is broken.
    pub kind: DifferenceKind,
    /// What the configuration or the earlier plan has there; null if nothing.
    pub expected: Value,
    /// What the provider answered there; null if nothing.
    pub actual: Value,
}

/// The ways in which a provider's answer can break the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DifferenceKind {
    /// There is another value, or one that the refinements of an unknown rule out.
    Changed,
    /// There is a value where null or nothing was expected.
    Appeared,
    /// There is null or nothing where a value was expected.
    Vanished,
    /// A value that was known is unknown.
    BecameUnknown,
    /// The value has another type.
    WrongType,
    /// There is another number of blocks or elements.
    Count,
    /// Elements of a set have no counterpart. Each side holds just those of its elements.
    Uncorrelated,
    /// The plan sets an attribute that is neither configured nor computed.
    NotComputed,
    /// The plan has a value for a write-only attribute.
    WriteOnly,
}

/// Gathers differences during a walk over unmarked values.
#[derive(Default)]
pub(super) struct Findings {
    path: Path,
    found: Vec<Difference>,
}

impl Findings {
    pub(super) fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    pub(super) fn report(&mut self, kind: DifferenceKind, expected: &Value, actual: &Value) {
        let (expected, actual) = (expected.clone(), actual.clone());
        self.found.push(Difference {
            path: self.path.clone(),
            kind,
            expected,
            actual,
        });
    }

    /// Runs a check one step further in.
    pub(super) fn inside(&mut self, step: Step, check: impl FnOnce(&mut Self)) {
        self.path.push(step);
        check(self);
        self.path.pop();
    }

    /// Reports if just one side is null. Answers whether neither is.
    pub(super) fn both_present(&mut self, expected: &Value, actual: &Value) -> bool {
        match (expected.is_null(), actual.is_null()) {
            (true, false) => self.report(DifferenceKind::Appeared, expected, actual),
            (false, true) => self.report(DifferenceKind::Vanished, expected, actual),
            (null, _) => return !null,
        }
        false
    }

    /// Checks the children of two known containers that stand at the same index or key, and reports
    /// those that have no counterpart.
    pub(super) fn pairs(
        &mut self,
        expected: &Value,
        actual: &Value,
        mut check: impl FnMut(&mut Self, &Step, &Value, &Value),
    ) {
        if expected.elements().is_some() && expected.children().len() != actual.children().len() {
            return self.report(DifferenceKind::Count, expected, actual);
        }
        let nothing = Value::null(Type::Dynamic);
        for (at, ours) in expected.children().iter().enumerate() {
            let step = expected.step_to(at);
            self.inside(step.clone(), |findings| match actual.child(&step) {
                Some(theirs) => check(findings, &step, ours, theirs),
                None => findings.report(DifferenceKind::Vanished, ours, &nothing),
            });
        }
        for (at, theirs) in actual.children().iter().enumerate() {
            let step = actual.step_to(at);
            if expected.child(&step).is_none() {
                self.inside(step, |findings| {
                    findings.report(DifferenceKind::Appeared, &nothing, theirs);
                });
            }
        }
    }

    /// The differences, with what is sensitive in either of the checked values marked.
    pub(super) fn finish(mut self, schema: &Block, checked: [&Value; 2]) -> Vec<Difference> {
        if !self.found.is_empty() {
            let [a, b] = checked.map(|value| schema.mark_sensitive(value).unmark_with_paths().1);
            let secrets = [a, b].concat();
            self.found
                .iter_mut()
                .for_each(|difference| difference.conceal(&secrets));
        }
        self.found
    }
}

impl Difference {
    fn conceal(&mut self, secrets: &[(Path, Marks)]) {
        let place = self.path.clone();
        let mut below = Vec::new();
        for (secret, marks) in secrets {
            if let Some(rest) = secret.steps().strip_prefix(place.steps()) {
                below.push((Path::from(rest.to_vec()), *marks));
            } else if place.starts_with(secret) {
                below.push((Path::new(), *marks));
                if self.path.starts_with(secret) {
                    self.path = secret.clone();
                }
            }
        }
        self.expected = self.expected.mark_with_paths(&below);
        self.actual = self.actual.mark_with_paths(&below);
    }
}
