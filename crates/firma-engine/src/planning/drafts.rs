//! Imports into resources that have no block yet, and plans them against a block that is written
//! for them.

use firma_config::address::{ModuleInstance, ProviderConfig, ResourceInstance};
use firma_config::{Config, Import};
use firma_lang::Memo;
use firma_syntax::{Block, Diagnostics, Expected, SourceFile, parse_file};

use super::arguments::Unmanaged;
use super::work::{Draft, Undeclared, Work};
use super::worksheet::Worksheet;
use super::{declared, generation};
use crate::eval::{Scope, imports};
use crate::objects::{Configuration, Instance};
use crate::pass::Pass;
use crate::providers::placed;

const FILE: Expected<'_> = Expected {
    blocks: &[("resource", &["type", "name"])],
    ..Expected::NOTHING
};

const META: Expected<'_> = Expected {
    optional: &["provider"],
    ..Expected::NOTHING
};

/// The instances that may get a block, with their providers.
pub(super) fn blockless(root: &Config) -> impl Iterator<Item = (ResourceInstance, ProviderConfig)> {
    let imports = root.module.blockless_imports();
    imports.map(|(import, provider)| (keyless(import), provider))
}

fn keyless(import: &Import) -> ResourceInstance {
    ResourceInstance {
        module: ModuleInstance::root(),
        resource: import.to.resource.resource.clone(),
        key: None,
    }
}

/// The work for each import that has no block. It reports those for which none may be written.
pub(super) fn find_blockless(sheet: &Worksheet<'_>, pass: &Pass<'_>) -> Vec<Work> {
    let mut work = Vec::new();
    let blockless = pass.context.config.module.blockless_imports();
    for (import, provider) in blockless.filter(|_| !sheet.imports.blocks.is_empty()) {
        let address = keyless(import);
        let hint = if import.for_each.is_some() || import.to.keys.iter().any(Option::is_some) {
            "Write its block: none is generated for a resource with count or for_each."
        } else if sheet.imports.was_stored(&address) {
            "It has been imported already. Put its block back, or remove this one too."
        } else if sheet.request.goal.generated_file().is_none() {
            "Write its block, or have one written with \"firma plan -generate-config-out=FILE\"."
        } else {
            if sheet.coverage.covers(pass, &address) {
                work.push(Work::undeclared(address, provider, Undeclared::Blockless));
            }
            continue;
        };
        let error = imports::missing_target(&address, Some(&import.to.span));
        pass.eval.report([error.hint(hint)]);
    }
    work
}

/// Imports the object, and writes its block.
pub(super) async fn draft(
    sheet: &Worksheet<'_>,
    instance: &Instance<'_>,
) -> Result<Option<Draft>, Diagnostics> {
    let prior = match sheet.prior(instance).await? {
        None => sheet.import(instance, &[]).await?,
        prior => prior,
    };
    let Some(prior) = prior else { return Ok(None) };
    let unmanaged = Unmanaged {
        instance,
        schema: instance.layout(),
        object: &prior.known.object,
    };
    // What the provider still objects to shows when the block is planned.
    let config = unmanaged.arguments().await?.config;

    let imports = sheet.imports.blocks.get(&instance.address.config());
    let named = |it: &&Import| Some(it.provider.as_ref()?.local.to_string());
    let local = imports.and_then(|it| it.blocks.iter().find_map(named));
    let resource = &instance.address.resource;
    Ok(Some(Draft {
        address: instance.address.clone(),
        provider: instance.server.address.clone(),
        prior,
        text: generation::block(resource, local.as_deref(), instance.layout(), &config),
    }))
}

/// Puts the blocks into one file. Gives its text, and the work for each as it reads back from
/// there.
pub(super) fn write_file(
    sheet: &Worksheet<'_>,
    pass: &Pass<'_>,
    mut drafts: Vec<Draft>,
) -> Option<(String, Vec<Work>)> {
    let name = (sheet.request.goal.generated_file()).filter(|_| !drafts.is_empty())?;
    drafts.sort_by(|left, right| left.address.cmp(&right.address));
    drafts.dedup_by(|later, first| later.address == first.address);
    let id = |address| sheet.imports.of(address).and_then(|it| it.id);
    let text = generation::file(drafts.iter().map(|it| (id(&it.address), &*it.text)));
    let (body, mut errors) = parse_file(&SourceFile::new(name, text.clone()));
    let blocks = body.content(&FILE, &mut errors).blocks;
    pass.eval.report(errors);
    let work = drafts.into_iter().zip(blocks).map(|(draft, block)| {
        let (address, provider) = (draft.address.clone(), draft.provider.clone());
        Work::undeclared(address, provider, Undeclared::Drafted(draft.into(), block))
    });
    Some((text, work.collect()))
}

/// Plans an imported object against the `block` that was written for it.
pub(super) async fn plan(
    sheet: &Worksheet<'_>,
    instance: &Instance<'_>,
    draft: &Draft,
    block: &Block,
) -> Result<(), Diagnostics> {
    let Some(root) = instance.pass.eval.frame(&ModuleInstance::root()) else {
        return Ok(());
    };
    let (memo, layout) = (Memo::default(), instance.layout());
    let (_, body) = block.body.partial_content(&META, &mut Diagnostics::new());
    let value = Scope::new(&instance.pass.eval, &root, &memo).decode(&body, layout)?;
    let config = Configuration::of(&value);
    let complaints = config.complaints(instance).await;
    let source = Some((&body, &block.span));
    let said = (complaints.iter()).map(|it| placed(it, source, layout).about(&instance.address));
    (instance.pass.eval).sift(said.map(|it| instance.redactor().hide_in(it)))?;

    let mut change = declared::plan_existing(sheet, instance, &draft.prior, &config, None).await?;
    if let Some(importing) = &mut change.importing {
        importing.generated_config = Some(draft.text.clone());
    }
    sheet.add(instance, change)
}
