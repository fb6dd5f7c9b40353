//! `import` blocks.

use firma_syntax::{AccessorKind, Block, Diagnostic, Diagnostics, Expected, Expr, ExprKind};

use super::{moved, provider};
use crate::address::{InstanceKey, Mode, Part, Reader, Target};
use crate::{Import, ImportSource, ImportTarget, TargetKey};

const EXPECTED: Expected<'_> = Expected {
    required: &["to"],
    optional: &["id", "identity", "for_each", "provider"],
    blocks: &[],
};

pub(super) fn decode(block: &Block, diagnostics: &mut Diagnostics) -> Option<Import> {
    let content = block.body.content(&EXPECTED, diagnostics);
    let expr = |name| content.attribute(name).map(|it| it.expr.clone());
    let source = match (expr("id"), expr("identity")) {
        (Some(id), None) => Ok(ImportSource::Id(id)),
        (None, Some(identity)) => Ok(ImportSource::Identity(identity)),
        _ => {
            let detail =
                "An import names its object by \"id\" or by \"identity\": set one of them.";
            Err(Diagnostic::error("Invalid import block", detail).at(&block.span))
        }
    };
    let source = diagnostics.take(source);
    let provider = expr("provider").and_then(|it| provider::reference(&it, diagnostics));
    Some(Import {
        to: diagnostics.take(target(&expr("to")?))?,
        source: source?,
        for_each: expr("for_each"),
        provider,
        span: block.span.clone(),
    })
}

fn target(expr: &Expr) -> Result<ImportTarget, Diagnostic> {
    let invalid = |reason: &str| {
        let detail = format!("This is not the address of a managed resource's instance: {reason}.");
        Diagnostic::error("Invalid import address", detail).at(&expr.span)
    };
    let mut outline = Outline::default();
    outline.add(expr).map_err(invalid)?;
    let Outline { parts, keys } = outline;
    let target = Reader::all_of(parts, Target::read).map_err(invalid)?;
    let instance = target
        .into_instance()
        .ok_or_else(|| invalid("it names a module"))?;
    if instance.resource.mode != Mode::Managed {
        return Err(invalid(
            "only what a resource block manages can be imported",
        ));
    }
    let mut keys = keys.into_iter();
    let places = instance.module.steps().iter().map(|step| &step.key);
    let places = places.chain([&instance.key]);
    Ok(ImportTarget {
        resource: instance.config(),
        keys: places
            .map(|it| it.as_ref().and_then(|_| keys.next()))
            .collect(),
        span: expr.span.clone(),
    })
}

/// An address in which a placeholder stands for each of `keys`.
#[derive(Default)]
struct Outline {
    parts: Vec<Part>,
    keys: Vec<TargetKey>,
}

impl Outline {
    fn add(&mut self, expr: &Expr) -> Result<(), &'static str> {
        const FORM: &str =
            "it must be made of names and of keys in brackets, with no quotes around it";
        match expr.kind() {
            ExprKind::JsonString(text) => self.add(&text.expression().map_err(|_| FORM)?)?,
            ExprKind::Traversal(traversal) => {
                for part in moved::parts(traversal)? {
                    match part {
                        Part::Key(key) => self.add_key(TargetKey::Literal(key)),
                        name => self.parts.push(name),
                    }
                }
            }
            ExprKind::Access { source, accessor } => {
                self.add(source)?;
                match &accessor.kind {
                    AccessorKind::Attribute(name) => self.parts.push(Part::Name(name.clone())),
                    AccessorKind::Index(key) => self.add_key(TargetKey::Computed(key.clone())),
                    AccessorKind::Splat(_) => return Err(FORM),
                }
            }
            _ => return Err(FORM),
        }
        Ok(())
    }

    fn add_key(&mut self, key: TargetKey) {
        self.parts.push(Part::Key(InstanceKey::Int(0)));
        self.keys.push(key);
    }
}
