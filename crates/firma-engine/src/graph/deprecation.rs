//! Finds the uses of deprecated outputs in the text of expressions.

use std::sync::Arc;

use firma_config::{Output, Reference, Subject};
use firma_syntax::{Accessor, AccessorKind, Diagnostic, Expr, ExprKind, StepKind};
use rustc_hash::FxHashSet;

use super::{Graph, Kind, ModuleId};

pub(crate) const DEPRECATED_VARIABLE: &str = "Deprecated variable got a value";
pub(super) const DEPRECATED_VALUE: &str = "Deprecated value used";
const OF_A_PACKAGE: &str =
    "With -deprecation=module:local, the modules that are downloaded give no such warnings.";

/// Whether `found` warns of a deprecated variable, output or attribute.
pub fn is_deprecation(found: &Diagnostic) -> bool {
    [DEPRECATED_VARIABLE, DEPRECATED_VALUE].contains(&found.summary.as_str())
}

/// Whether `found` is such a warning, and comes of a module that was downloaded.
pub fn is_deprecation_in_package(found: &Diagnostic) -> bool {
    found.hint.as_deref() == Some(OF_A_PACKAGE)
}

impl Graph {
    /// `found`, with the mark of a package if it is a deprecation that comes of one in `module`.
    pub(crate) fn attribute(&self, module: ModuleId, found: Diagnostic) -> Diagnostic {
        match self.module(module).is_in_package && is_deprecation(&found) {
            true => found.hint(OF_A_PACKAGE),
            false => found,
        }
    }

    /// Whether `node`, which looks names up in `module`, is a deprecated output itself, or that
    /// module is called with `ignore_nested_deprecations`.
    pub(super) fn may_use_deprecated(&self, node: Option<&Kind>, module: ModuleId) -> bool {
        let caller = |module| self.module(module).caller.as_ref();
        let mut callers = std::iter::successors(caller(module), |it| caller(it.module));
        matches!(node, Some(Kind::Output(it, _)) if it.deprecated.is_some())
            || callers.any(|it| it.call.ignore_nested_deprecations)
    }

    /// A warning for each deprecated output that `expr` uses.
    ///
    /// A reference to a whole call uses the outputs that the rest of the expression names, as
    /// `module.a[*].id` does, or else all of them.
    pub(super) fn deprecated_outputs_in(&self, module: ModuleId, expr: &Expr) -> Vec<Diagnostic> {
        if !self.module(module).calls_deprecated {
            return Vec::new();
        }
        let mut named = FxHashSet::default();
        add_names(expr, &mut named);
        let references = expr.traversals().into_iter();
        let uses = references.filter_map(|traversal| {
            let Subject::Module { call, output, .. } = Reference::parse(traversal).ok()?.subject
            else {
                return None;
            };
            let called = self.call_in(module, &call)?;
            let outputs = &self.module(called).module.outputs;
            let mut used = Vec::from_iter(output.and_then(|name| outputs.get(&name)));
            if used.is_empty() {
                used.extend(outputs.values().filter(|it| named.contains(&it.name)));
            }
            if used.is_empty() {
                used.extend(outputs.values());
            }
            let warnings = used.into_iter().filter_map(move |it| warning(&call, it));
            Some(warnings.map(move |it| self.attribute(called, it.at(&traversal.span))))
        });
        uses.flatten().collect()
    }
}

fn warning(call: &str, output: &Output) -> Option<Diagnostic> {
    let (name, message) = (&output.name, &output.deprecated.as_ref()?.message);
    let detail = format!("The output {name:?} of module.{call} is deprecated.\n\n{message}");
    Some(Diagnostic::warning(DEPRECATED_VALUE, detail))
}

/// Adds every attribute name and literal key in `expr`.
fn add_names(expr: &Expr, names: &mut FxHashSet<Arc<str>>) {
    match expr.kind() {
        ExprKind::Traversal(traversal) => {
            let steps = traversal
                .steps
                .iter()
                .skip(usize::from(&*traversal.root == "module"));
            names.extend(steps.filter_map(|step| match &step.kind {
                StepKind::Attribute(name) | StepKind::Key(name) => Some(name.clone()),
                StepKind::Index(_) => None,
            }));
        }
        ExprKind::Access { accessor, .. } => add_accessed(accessor, names),
        ExprKind::JsonString(string) => string
            .template()
            .into_iter()
            .for_each(|it| add_names(it, names)),
        _ => {}
    }
    expr.kind()
        .for_each_child(&mut |child| add_names(child, names));
}

fn add_accessed(accessor: &Accessor, names: &mut FxHashSet<Arc<str>>) {
    match &accessor.kind {
        AccessorKind::Attribute(name) => names.extend([name.clone()]),
        AccessorKind::Index(key) => names.extend(key.as_str().cloned()),
        AccessorKind::Splat(each) => each.iter().for_each(|it| add_accessed(it, names)),
    }
}
