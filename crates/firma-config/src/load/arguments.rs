//! Checks the arguments of a call against the variables of the module that it calls.

use firma_syntax::{Diagnostic, Diagnostics};

use crate::{Module, ModuleCall};

pub(super) fn check(call: &ModuleCall, child: &Module, diagnostics: &mut Diagnostics) {
    let dir = &child.dir;
    for (name, argument) in &call.arguments {
        if !child.variables.contains_key(name) {
            let detail = format!("The module in {dir} has no variable named {name:?}.");
            diagnostics.push(
                Diagnostic::error("Unsupported argument", detail)
                    .at(&argument.name_span)
                    .hint("Remove the argument, or declare the variable in that module.")
                    .suggesting(
                        name,
                        ["version", "for_each", "depends_on", "providers", "count"],
                    )
                    .suggesting(name, child.variables.keys()),
            );
        }
    }
    for (name, variable) in &child.variables {
        if variable.default.is_none() && !call.arguments.contains_key(name) {
            let detail = format!("The variable {name:?} of the module in {dir} has no default.");
            diagnostics.push(
                Diagnostic::error("Missing required argument", detail)
                    .at(&call.span)
                    .hint(format!("Add a line \"{name} = ...\".")),
            );
        }
    }
    if let Some(backend) = &child.backend {
        let detail = "Only the root module says where the state is kept.";
        diagnostics
            .push(Diagnostic::warning("Backend configuration ignored", detail).at(&backend.span));
    }
}
