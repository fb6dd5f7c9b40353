//! Evaluating expressions from outside, in a module instance as an evaluation left it.

use std::rc::Rc;
use std::sync::Arc;

use firma_config::Reference;
use firma_config::address::ModuleInstance;
use firma_lang::provided::ProviderFunctions;
use firma_lang::{Evaluator, Memo};
use firma_syntax::{Diagnostic, Diagnostics, Expr, Traversal};
use firma_value::Value;

use super::evaluation::Evaluation;
use super::frame::Frame;
use super::scope::Scope;
use super::terms::{Surroundings, Terms};
use crate::graph::{Graph, ModuleId, Name};

/// Answers for the names that a caller adds to the language, as a [`firma_lang::Scope`] does.
pub type Names<'a> = &'a dyn Fn(&Traversal) -> Option<Result<(Value, usize), Diagnostic>>;

/// The values that a plan, an apply or a look at a state got to, even if it failed half-way.
#[derive(Clone)]
pub struct Inspection {
    surroundings: Rc<Surroundings>,
    graph: Rc<Graph>,
    /// The root's is the last.
    frames: Vec<Rc<Frame>>,
    /// The position of the frame in which names are looked up.
    current: usize,
    timestamp: Option<String>,
}

impl Inspection {
    /// There is one if `eval` has got as far as the root module.
    pub(crate) fn of(eval: &Evaluation<'_>) -> Option<Self> {
        let frames = eval.frames();
        (!frames.is_empty()).then(|| Self {
            surroundings: eval.surroundings.clone(),
            graph: eval.graph.clone(),
            current: frames.len() - 1,
            frames,
            timestamp: eval.terms.timestamp.clone(),
        })
    }

    /// The same values, with names looked up in `module`, if there is such an instance.
    pub fn within(&self, module: &ModuleInstance) -> Option<Self> {
        Some(Self {
            current: self.frames.iter().position(|it| it.address == *module)?,
            ..self.clone()
        })
    }

    /// The addresses of all module instances.
    pub fn modules(&self) -> impl Iterator<Item = &ModuleInstance> {
        self.frames.iter().map(|it| &it.address)
    }

    /// The value of `expr`.
    pub fn evaluate(&self, expr: &Expr) -> Result<Value, Diagnostics> {
        self.with_evaluator(&|_| None, |evaluator| evaluator.evaluate(expr))
    }

    /// The value of one of the root module's outputs.
    pub fn output(&self, name: &Arc<str>) -> Option<Value> {
        let node = self
            .graph
            .module(ModuleId::ROOT)
            .named(&Name::Output(name.clone()))?;
        self.root().value(&self.graph, node).cloned()
    }

    fn root(&self) -> &Frame {
        &self.frames[self.frames.len() - 1]
    }

    /// Does `work` in the module. `names` come before those of the configuration.
    pub fn with_evaluator<T>(&self, names: Names<'_>, work: impl FnOnce(Evaluator<'_>) -> T) -> T {
        let terms = Terms {
            timestamp: self.timestamp.clone(),
            is_final: true,
            ..Terms::default()
        };
        let eval = Evaluation::new(&self.surroundings, &self.graph, terms);
        for frame in &self.frames {
            eval.add_frame(frame.clone());
        }
        let memo = Memo::default();
        let scope = Scope::new(&eval, &self.frames[self.current], &memo);
        work(Evaluator::new(&Outside { scope, names }, &eval.functions))
    }
}

/// No graph has checked these references.
struct Outside<'a> {
    scope: Scope<'a>,
    names: Names<'a>,
}

impl firma_lang::Scope for Outside<'_> {
    fn provider_functions(&self) -> Option<&dyn ProviderFunctions> {
        Some(&self.scope)
    }

    fn resolve(&self, traversal: &Traversal) -> Result<(Value, usize), Diagnostic> {
        (self.names)(traversal).unwrap_or_else(|| {
            let Scope { eval, frame, .. } = &self.scope;
            let root = &*eval.surroundings.config;
            let config = root.descendant(&frame.address.path()).unwrap_or(root);
            Reference::parse(traversal)?.check(config)?;
            self.scope.resolve(traversal)
        })
    }
}
