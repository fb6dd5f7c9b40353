//! Runs the lists of a query, each as soon as what it refers to is planned.

mod adoption;
mod review;

use std::cell::RefCell;
use std::collections::BTreeMap;

use firma_config::address::ResourceInstance;
use firma_provider::Listed;
use firma_syntax::{Diagnostic, Diagnostics};

use super::generation;
use super::worksheet::Worksheet;
use crate::events::{EventKind, ListNews, ListResult};
use crate::objects::Declared;
use crate::objects::listing::{self, ListedType};
use crate::pass::Pass;
use adoption::Adoption;

/// The lists that have ended.
#[derive(Default)]
pub(super) struct Lists {
    empty: RefCell<Vec<ResourceInstance>>,
    adoptions: RefCell<BTreeMap<ResourceInstance, Vec<Adoption>>>,
}

impl Lists {
    pub(super) async fn run(
        &self,
        sheet: &Worksheet<'_>,
        declared: &Declared<'_>,
    ) -> Result<(), Diagnostics> {
        let list = &declared.instance;
        let Some(query) = sheet.request.query else {
            return list.fail("Unexpected list block", "Only a query runs lists.");
        };
        let listed_type = ListedType::of(list)?;
        let found = listing::run(declared, &listed_type, query.generates).await?;
        let adoptions = match query.generates {
            true => adoption::write_all(declared, &listed_type, &found).await?,
            false => Vec::new(),
        };
        let redactor = list.redactor();
        let result = |(position, it): (usize, &Listed)| ListResult {
            display_name: redactor.hide(&it.display_name),
            identity: redactor.with_repeats_marked(&it.identity),
            identity_version: listed_type.identity.version,
            object: redactor.with_repeats_marked(&it.object),
            blocks: adoptions.get(position).map(|it| it.blocks.clone()),
        };
        let results = Vec::from_iter(found.iter().enumerate().map(result));
        list.emit(EventKind::List(ListNews::Finished(&results)));
        if results.is_empty() {
            self.empty.borrow_mut().push(list.address.clone());
        }
        self.adoptions
            .borrow_mut()
            .insert(list.address.clone(), adoptions);
        Ok(())
    }

    /// Says what there is to say of all lists together, and gives the file of their blocks. After
    /// an error there is none, since a part could pass for the whole.
    pub(super) fn conclude(&self, sheet: &Worksheet<'_>, pass: &Pass<'_>) -> Option<String> {
        pass.eval.report(nothing_found(self.empty.take()));
        let adoptions = Vec::from_iter(self.adoptions.take().into_values().flatten());
        if pass.eval.has_errors() || adoptions.is_empty() {
            return None;
        }
        pass.eval
            .report(review::warnings(&adoptions, pass, &sheet.state.view()));
        let pairs = adoptions
            .iter()
            .map(|it| format!("{}\n\n{}", it.blocks.resource, it.blocks.import));
        let pairs = Vec::from_iter(pairs);
        Some(generation::file(pairs.iter().map(|it| (None, &**it))))
    }
}

/// In Terraform's words, which scripts may look for.
fn nothing_found(mut lists: Vec<ResourceInstance>) -> Option<Diagnostic> {
    lists.sort();
    let names = Vec::from_iter(lists.iter().map(ToString::to_string)).join(", ");
    let summary = format!("list block(s) [{names}] returned 0 results.");
    (!lists.is_empty()).then(|| Diagnostic::warning(summary, ""))
}
