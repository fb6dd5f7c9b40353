//! The rules between a configuration, its plan and the result of applying it.
//!
//! All are functions of values and a schema. The checks return [`Difference`]s, and leave both the
//! words and the consequences to their caller.

mod compatible;
mod difference;
mod ignore;
mod leaf_index;
mod legacy;
mod plan;
mod propose;

pub use compatible::check_compatible;
pub use difference::{Difference, DifferenceKind};
pub use ignore::{Ignored, ignore_changes, restore_ignored};
pub use legacy::normalize_legacy;
pub use plan::check_plan;
pub use propose::{open_computed_blocks, planned_data, proposed_new};
