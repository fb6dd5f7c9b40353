//! Imports into resources that have no block yet, and plans them against a block that is written
//! for them.

use std::cell::RefCell;
use std::collections::BTreeMap;

use firma_config::address::{ModuleInstance, ProviderConfig, ResourceInstance};
use firma_config::{Config, Import};
use firma_lang::Memo;
use firma_provider::ValidateRequest;
use firma_syntax::{Block, Diagnostics, Expected, SourceFile, parse_file};

use super::prior::Prior;
use super::{Planner, Undeclared, Work};
use crate::eval::Place;
use crate::instance::{Configuration, Instance};
use crate::providers::placed;
use crate::walk::{Task, Walk};
use crate::{Change, Importing, generation, imports};

const FILE: Expected<'_> = Expected {
    blocks: &[("resource", &["type", "name"])],
    ..Expected::NOTHING
};

const META: Expected<'_> = Expected {
    optional: &["provider"],
    ..Expected::NOTHING
};

/// The imported objects that have no block.
#[derive(Default)]
pub(super) struct Drafts(RefCell<BTreeMap<ResourceInstance, Draft>>);

struct Draft {
    provider: ProviderConfig,
    prior: Prior,
    text: String,
}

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

impl Planner<'_> {
    /// Adds work for each import that has no block, or an error if none may be written.
    pub(super) fn add_blockless(&self, walk: &Walk<'_, Self>) {
        let blockless = walk.run.engine.config.module.blockless_imports();
        for (import, provider) in blockless.filter(|_| !self.imports.blocks.is_empty()) {
            let address = keyless(import);
            let hint = if import.for_each.is_some() || import.to.keys.iter().any(Option::is_some) {
                "Write its block: none is generated for a resource with count or for_each."
            } else if self.imports.was_stored(&address) {
                "It has been imported already. Put its block back, or remove this one too."
            } else if self.options.generated_file.is_none() {
                "Write its block, or have one written with \"firma plan -generate-config-out=FILE\"."
            } else {
                if self.scope.covers(walk, &address) {
                    let work = Work::undeclared(address, provider, Undeclared::Blockless);
                    walk.schedule().add(Task::Work(work));
                }
                continue;
            };
            let error = imports::missing_target(&address, Some(&import.to.span));
            walk.run.report([error.hint(hint)]);
        }
    }

    /// Imports the object, and writes its block.
    pub(super) async fn draft(&self, instance: &Instance<'_>) -> Result<(), Diagnostics> {
        let prior = match self.prior(instance).await? {
            None => self.import(instance, &[]).await?,
            prior => prior,
        };
        let Some(prior) = prior else { return Ok(()) };
        let object = &prior.known.object.value;
        let offered = instance
            .client()
            .generate_config(instance.type_name(), object);
        let config = instance.accept(offered.await)?;
        let config = config.unwrap_or_else(|| generation::arguments(instance.layout(), object));

        let imports = self.imports.blocks.get(&instance.address.config());
        let named = |it: &&Import| Some(it.provider.as_ref()?.local.clone());
        let local = imports.into_iter().flatten().find_map(named);
        let resource = &instance.address.resource;
        let draft = Draft {
            provider: instance.server.address.clone(),
            prior,
            text: generation::block(resource, local.as_ref(), instance.layout(), &config),
        };
        let mut drafts = self.drafts.0.borrow_mut();
        drafts.insert(instance.address.clone(), draft);
        Ok(())
    }

    /// Puts the blocks into one file, and adds work for each as it reads back from there.
    pub(super) fn add_drafts(&self, walk: &Walk<'_, Self>) {
        let drafts = self.drafts.0.borrow();
        let Some(name) = self.options.generated_file.as_deref() else {
            return;
        };
        if drafts.is_empty() {
            return;
        }
        let id = |address| self.imports.of(address).and_then(|it| it.id);
        let blocks = drafts.iter().map(|(address, it)| (id(address), &*it.text));
        let text = generation::file(blocks);
        let (body, mut errors) = parse_file(&SourceFile::new(name, text.clone()));
        walk.run.engine.generated.replace(Some(text));
        let blocks = body.content(&FILE, &mut errors).blocks;
        walk.run.report(errors);
        for ((address, draft), block) in drafts.iter().zip(blocks) {
            let drafted = Undeclared::Drafted(block);
            let work = Work::undeclared(address.clone(), draft.provider.clone(), drafted);
            walk.schedule().add(Task::Work(work));
        }
    }

    pub(super) async fn plan_drafted(
        &self,
        instance: &Instance<'_>,
        block: &Block,
    ) -> Result<(), Diagnostics> {
        let draft = self.drafts.0.borrow_mut().remove(&instance.address);
        let root = instance.run.frame(&ModuleInstance::root());
        let Some((draft, root)) = draft.zip(root) else {
            return Ok(());
        };
        let (memo, layout) = (Memo::default(), instance.layout());
        let (_, body) = block.body.partial_content(&META, &mut Diagnostics::new());
        let value = Place::new(instance.run, &root, &memo).decode(&body, layout)?;
        let config = Configuration::of(&value);
        let request = ValidateRequest {
            mode: instance.address.resource.mode,
            type_name: instance.type_name(),
            config: &config.value,
        };
        let complaints = instance.client().validate_resource(request).await;
        let source = Some((&body, &block.span));
        let place = |it| instance.hide_in(placed(it, source, layout).about(&instance.address));
        instance.run.sift(complaints.iter().map(place))?;

        let change = self.plan_existing(instance, &draft.prior, &config, None);
        let change = change.await?;
        let importing = change.importing.clone().map(|importing| Importing {
            generated_config: Some(draft.text),
            ..importing
        });
        Ok(self.add(
            instance,
            Change {
                importing,
                ..change
            },
        )?)
    }
}
