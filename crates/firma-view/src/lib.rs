//! Words plans, states, events and diagnostics for people, and as JSON. Never changes anything,
//! never prints, and shows a sensitive value only where an output is asked for by name or as JSON.
//!
//! Plain output is an interface that wrappers parse, so its lines are Terraform's, and so are the
//! colour codes around them, redundant ones included.

mod actions;
mod diagnostic;
mod diff;
mod drift;
mod graph;
mod import;
pub mod json;
mod notice;
mod output;
mod plan;
mod progress;
mod provisioner;
mod state;
mod style;
pub mod testing;
mod text;
mod tree;

pub use diagnostic::{compact_warnings, consolidate, diagnostic, validation_json};
pub use graph::{full_graph, resource_graph};
pub use import::import_success;
pub use output::{
    identities_json, output, output_json, output_raw, outputs, outputs_json, type_of, value,
};
pub use plan::plan;
pub use progress::{Progress, closing_outputs, completion};
pub use state::state;
pub use style::{Paint, Style};
pub use tree::Tree;
