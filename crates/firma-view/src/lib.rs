//! Words plans, states, events and diagnostics for people, and as JSON. Never changes anything,
//! never prints, and shows a sensitive value only where an output is asked for by name or as JSON,
//! or the [`Style`] reveals it.
//!
//! Plain output is an interface that wrappers parse, so its lines are Terraform's, and so are the
//! colour codes around them, redundant ones included.

mod actions;
mod arrows;
mod closing;
mod columns;
mod diagnostic;
mod diff;
mod drift;
mod expression;
mod graph;
mod import;
mod insight;
pub mod json;
mod listing;
mod live;
mod markdown;
mod notice;
mod output;
mod plan;
mod progress;
mod provisioner;
mod report;
mod spans;
mod state;
mod style;
pub mod testing;
mod text;
mod timeline;
mod tree;
mod waiting;

pub use closing::{closing_outputs, completion, round_completion};
pub use diagnostic::{Merging, compact_warnings, consolidate, diagnostic, validation_json};
pub use expression::{type_of, value};
pub use graph::{Notation, full_graph, resource_graph};
pub use import::import_success;
pub use live::Viewport;
pub use markdown::markdown;
pub use output::{identities_json, output, output_json, output_raw, outputs, outputs_json};
pub use plan::plan;
pub use progress::Progress;
pub use report::{Ending, Verdict};
pub use spans::{Attribute, Span};
pub use state::state;
pub use style::{Paint, Style};
pub use timeline::{Stage, Timeline};
pub use tree::Tree;
