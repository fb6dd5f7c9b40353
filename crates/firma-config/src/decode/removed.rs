//! `removed` blocks.

use firma_syntax::{Block, Diagnostic, Diagnostics, Expected, Expr};

use super::{constant, moved, only_block, provisioner};
use crate::address::{Mode, Target};
use crate::{Moment, Provisioning, Removed, RemovedTarget};

const EXPECTED: Expected<'_> = Expected {
    required: &["from"],
    optional: &[],
    blocks: &[("lifecycle", &[])],
};

pub(super) fn decode(block: &Block, diagnostics: &mut Diagnostics) -> Option<Removed> {
    let (provisioning, body) = provisioner::extract(&block.body, diagnostics);
    let content = body.content(&EXPECTED, diagnostics);
    let lifecycle = only_block(
        &content,
        "lifecycle",
        "Duplicate lifecycle block",
        diagnostics,
    );
    let destroy = lifecycle.and_then(|it| destroy(it, diagnostics));
    let from = &content.attribute("from")?.expr;
    let named = moved::endpoint(from, diagnostics)?;
    let file = block.span.file.name();
    let is_for_opentofu = file.ends_with(".tofu") || file.ends_with(".tofu.json");
    let from = diagnostics.take(target(named, from))?;
    diagnostics.extend(misplaced(&provisioning, &from));
    Some(Removed {
        from,
        provisioning,
        destroy: destroy.or(is_for_opentofu.then_some(false)),
        span: block.span.clone(),
    })
}

/// The errors for provisioners that could never run.
fn misplaced(provisioning: &Provisioning, from: &RemovedTarget) -> Vec<Diagnostic> {
    let errors = provisioning.provisioners.iter().filter_map(|it| {
        let detail = match (from, it.when) {
            (RemovedTarget::Module(_), _) => {
                "This block must name a resource to have provisioners."
            }
            (_, Moment::Create) => "In a removed block, a provisioner needs when = destroy.",
            (_, Moment::Destroy) => return None,
        };
        Some(Diagnostic::error("Invalid provisioner block", detail).at(&it.span))
    });
    errors.collect()
}

fn destroy(lifecycle: &Block, diagnostics: &mut Diagnostics) -> Option<bool> {
    let expected = Expected {
        optional: &["destroy"],
        ..Expected::NOTHING
    };
    let content = lifecycle.body.content(&expected, diagnostics);
    constant::optional_bool(&content, "destroy", diagnostics)
}

fn target(named: Target, from: &Expr) -> Result<RemovedTarget, Diagnostic> {
    const WHOLE: &str = "A removed block speaks of all instances, so its address has no keys.";
    let is_in_one_module = named.module().steps().iter().any(|it| it.key.is_some());
    let (summary, detail) = match named {
        _ if is_in_one_module => ("Module instance keys not allowed", WHOLE),
        Target::Instance(_) => ("Resource instance keys not allowed", WHOLE),
        Target::Module(module) => return Ok(RemovedTarget::Module(module.path())),
        Target::Resource(it) if it.resource.mode == Mode::Managed => {
            return Ok(RemovedTarget::Resource(it.config()));
        }
        Target::Resource(_) => (
            "Data source address not allowed",
            "Nothing is destroyed with a data source: deleting its block is enough.",
        ),
    };
    Err(Diagnostic::error(summary, detail).at(&from.span))
}
