//! `moved` blocks.

use firma_syntax::{Block, Diagnostic, Diagnostics, Expected, Expr, StepKind, Traversal};

use super::meta;
use crate::address::{InstanceKey, Mode, ModuleInstance, Part, Reader, Target};
use crate::{Endpoints, Moved};

pub(super) fn decode(block: &Block, diagnostics: &mut Diagnostics) -> Option<Moved> {
    let expected = Expected {
        required: &["from", "to"],
        ..Expected::NOTHING
    };
    let content = block.body.content(&expected, diagnostics);
    let mut side = |name| endpoint(&content.attribute(name)?.expr, diagnostics);
    let (from, to) = (side("from"), side("to"));
    let Some(endpoints) = pair(from?, to?) else {
        let detail = "Both must be modules, both managed resources, or both data sources.";
        let error = Diagnostic::error("Invalid \"moved\" addresses", detail);
        diagnostics.push(error.at(&block.span));
        return None;
    };
    Some(Moved {
        endpoints,
        span: block.span.clone(),
    })
}

pub(super) fn endpoint(expr: &Expr, diagnostics: &mut Diagnostics) -> Option<Target> {
    let traversal = meta::traversal(expr, "aws_vpc.main or module.network", diagnostics)?;
    let target = parts(&traversal).and_then(|parts| Reader::all_of(parts, Target::read));
    let target = target.and_then(|target| match target.mode() {
        Some(Mode::Ephemeral | Mode::Action | Mode::List) => {
            Err("a state never holds what it names")
        }
        _ => Ok(target),
    });
    diagnostics.take(target.map_err(|reason| {
        let detail = format!("This is not the address of a resource or a module: {reason}.");
        Diagnostic::error("Invalid address", detail).at(&expr.span)
    }))
}

pub(super) fn parts(traversal: &Traversal) -> Result<Vec<Part>, &'static str> {
    let mut parts = vec![Part::Name(traversal.root.clone())];
    for step in &traversal.steps {
        parts.push(match &step.kind {
            StepKind::Attribute(name) => Part::Name(name.clone()),
            StepKind::Key(key) => Part::Key(InstanceKey::Str(key.clone())),
            StepKind::Index(number) => {
                let index = number
                    .parse()
                    .map_err(|_| "an index must be a whole number")?;
                Part::Key(InstanceKey::Int(index))
            }
        });
    }
    Ok(parts)
}

fn pair(from: Target, to: Target) -> Option<Endpoints> {
    let has_key = |module: &ModuleInstance| module.steps().last().is_some_and(|s| s.key.is_some());
    if let (Target::Module(from), Target::Module(to)) = (&from, &to) {
        let kind = if has_key(from) || has_key(to) {
            Endpoints::Module
        } else {
            Endpoints::Call
        };
        return Some(kind(from.clone(), to.clone()));
    }
    let (from, to) = (from.into_instance()?, to.into_instance()?);
    if from.resource.mode != to.resource.mode {
        None
    } else if from.key.is_some() || to.key.is_some() {
        Some(Endpoints::Instance(from, to))
    } else {
        Some(Endpoints::Resource(from.abs_resource(), to.abs_resource()))
    }
}
