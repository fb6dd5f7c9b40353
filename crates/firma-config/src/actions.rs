//! `action_trigger` blocks.

use firma_syntax::{Expr, Span};
use serde::{Deserialize, Serialize};

use crate::address::Resource;

/// An `action_trigger` block.
#[derive(Debug)]
pub struct ActionTrigger {
    /// When it fires.
    pub events: Vec<ActionEvent>,
    /// What must also be true.
    pub condition: Option<Expr>,
    /// What it invokes, in order.
    pub actions: Vec<ActionReference>,
    /// What follows if one of them fails.
    pub on_failure: OnFailure,
}

/// One element of the `actions` of a trigger.
#[derive(Debug)]
pub struct ActionReference {
    /// An action of the same module.
    pub action: Resource,
    /// The index that follows its name.
    pub key: Option<Expr>,
    /// The whole element.
    pub span: Span,
}

/// A moment in the change of an object. Displays as JSON output names it: `BeforeCreate`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, derive_more::Display)]
#[serde(rename_all = "snake_case")]
pub enum ActionEvent {
    /// Before it is created, also as a replacement.
    BeforeCreate,
    /// After that.
    AfterCreate,
    /// Before it is updated in place.
    BeforeUpdate,
    /// After that.
    AfterUpdate,
    /// Before it is deleted, also to be replaced.
    BeforeDestroy,
    /// After that.
    AfterDestroy,
}

impl ActionEvent {
    /// Whether the change waits for the action.
    pub fn is_before(self) -> bool {
        matches!(
            self,
            Self::BeforeCreate | Self::BeforeUpdate | Self::BeforeDestroy
        )
    }

    /// Whether it belongs to a deletion.
    pub fn is_destroy(self) -> bool {
        matches!(self, Self::BeforeDestroy | Self::AfterDestroy)
    }
}

/// The `on_failure` of a trigger. Displays as JSON output names it: `ActionOnFailureHalt`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, derive_more::Display,
)]
#[serde(rename_all = "snake_case")]
#[display("ActionOnFailure{_variant}")]
pub enum OnFailure {
    /// The failure is an error, and holds back what waits for the change.
    #[default]
    Halt,
    /// The same, and an object that has just been created is tainted.
    Taint,
    /// The failure is a warning.
    Continue,
}
