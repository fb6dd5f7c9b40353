//! The format of a saved plan changes only with its number.

use firma_run::SavedPlan;

/// It has a move, an import, a replacement, a deletion, a forgotten object, an action, a check, a
/// module, a sensitive value, an ephemeral variable, two blocks that share a collection, and each
/// kind of obstacle and of root cause. If it no longer comes out the same, raise the format, and
/// keep this file to show that it is still read.
#[test]
fn a_plan_with_every_part_is_written_as_it_was_read() {
    let stored = include_str!("format-3.plan");
    let saved = SavedPlan::from_bytes(stored.as_bytes()).unwrap().unwrap();
    assert_eq!(
        String::from_utf8(saved.to_bytes().unwrap()).unwrap(),
        stored
    );
    assert!(saved.plan().claims.is_some());
    assert_eq!(saved.config().unwrap().children.len(), 1);
}
