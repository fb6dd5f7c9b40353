//! One item of a list for all the instances of a block that change alike.

use std::collections::BTreeMap;

use firma_engine::{Action, Change};

use super::causes;
use super::quoting::code;
use crate::progress;
use crate::text::listed;

/// Fewer instances than this are as quickly read one by one.
const FEWEST: usize = 4;

/// Groups the changes of one list, in the order of each group's first.
pub(super) fn fold<'a>(changes: &[&'a Change]) -> Vec<Vec<&'a Change>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (position, change) in changes.iter().enumerate() {
        let updated =
            causes::changed_attributes(change).filter(|_| change.action == Action::Update);
        let likeness = (
            change.address.config(),
            change.reason.map(|it| it as u8),
            change.forcing_arguments(),
            updated,
            [
                change.deposed.is_some(),
                change.moved_from.is_some(),
                change.importing.is_some(),
            ],
        );
        groups.entry(likeness).or_default().push(position);
    }
    let mut folds = Vec::new();
    for group in groups.into_values() {
        match group.len() < FEWEST {
            true => folds.extend(group.into_iter().map(|it| vec![it])),
            false => folds.push(group),
        }
    }
    folds.sort();
    let members = |fold: Vec<usize>| fold.into_iter().map(|it| changes[it]).collect();
    folds.into_iter().map(members).collect()
}

/// The item for a fold. Where the values differ, it has those of the first instance.
pub(super) fn item(fold: &[&Change]) -> String {
    let subject = |it: &&Change| code(&progress::subject(&it.address, it.deposed.as_ref()));
    let (subjects, first) = (listed(fold.iter().map(subject), "and"), causes::of(fold[0]));
    let causes = first.join("; ");
    if causes.is_empty() {
        format!("- {subjects}\n")
    } else if fold[1..].iter().all(|it| causes::of(it) == first) {
        format!("- {subjects}: {causes}\n")
    } else {
        format!("- {subjects}, each like the first: {causes}\n")
    }
}
