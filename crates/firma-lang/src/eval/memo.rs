//! Evaluating once what comes out the same for every instance, or in every turn of a loop.

use std::cell::RefCell;
use std::sync::Arc;

use firma_syntax::Expr;
use firma_value::Value;
use rustc_hash::FxHashMap;

use super::Evaluation;

/// The values of the subexpressions that use no `count`, `each`, `self`, `caller`, impure function
/// or name bound outside themselves. One serves all instances of a block in one module instance.
#[derive(Default)]
pub struct Memo {
    /// By the address of the expression, which is kept so that no other can take that address.
    values: RefCell<FxHashMap<usize, (Expr, Value)>>,
}

/// The outermost of the varying things that an evaluation has read. Less is further out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Reach(usize);

impl Reach {
    /// What differs between instances, or between calls.
    pub(super) const INSTANCE: Self = Self(0);
    pub(super) const NOTHING: Self = Self(usize::MAX);

    /// The binding at `position`.
    pub(super) fn binding(position: usize) -> Self {
        Self(position + 1)
    }
}

impl Evaluation<'_> {
    /// The remembered value of `expr`, or else what `compute` gives.
    pub(super) fn once(&mut self, expr: &Expr, compute: impl FnOnce(&mut Self) -> Value) -> Value {
        if let Some(value) = self.memo.get(expr) {
            return value;
        }
        let outer = std::mem::replace(&mut self.reach, Reach::NOTHING);
        let errors = self.errors.len();
        let value = Some(compute(self)).filter(|it| self.admit(it.extent(), &expr.span));
        let value = value.unwrap_or_else(Value::dynamic);
        let is_constant = self.reach >= Reach::binding(self.bindings.len());
        if is_constant && self.errors.len() == errors && self.refusals.is_empty() {
            self.memo.insert(expr, &value);
        }
        self.reads(outer);
        value
    }

    /// Records that the expressions under evaluation depend on something that varies.
    pub(super) fn reads(&mut self, reach: Reach) {
        self.reach = self.reach.min(reach);
    }
}

impl Memo {
    /// Frees the values, once no further instance is expected.
    pub fn clear(&self) {
        self.values.take();
    }

    fn get(&self, expr: &Expr) -> Option<Value> {
        let values = self.values.borrow();
        values.get(&address(expr)).map(|(_, value)| value.clone())
    }

    fn insert(&self, expr: &Expr, value: &Value) {
        let entry = (expr.clone(), value.clone());
        self.values.borrow_mut().insert(address(expr), entry);
    }
}

fn address(expr: &Expr) -> usize {
    Arc::as_ptr(&expr.kind).addr()
}
