//! What a provider answers.

use firma_config::address::ConfigResource;
use firma_value::{Path, Value};

use crate::{Complaint, Complaints};

/// A remote object as its provider describes it.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    /// Its attributes; null if there is no object.
    pub value: Value,
    /// Data that only the provider understands, to be handed back untouched.
    pub private: Vec<u8>,
    /// Its identity, for types that have an identity schema. Never a null value.
    pub identity: Option<Value>,
}

impl Object {
    /// An object with no private data and no identity.
    pub fn new(value: Value) -> Self {
        Self {
            value,
            private: Vec::new(),
            identity: None,
        }
    }
}

/// The answer to a call that changes nothing.
#[derive(Clone, Debug)]
pub struct Reply<T> {
    /// The result. It is missing exactly when `complaints` has an error, but for
    /// [`Provider::recover`](crate::Provider::recover), which can find one object and doubt another.
    pub value: Option<T>,
    /// Errors and warnings.
    pub complaints: Complaints,
}

impl<T> Reply<T> {
    /// A result with no warnings.
    pub fn ok(value: T) -> Self {
        Self {
            value: Some(value),
            complaints: Complaints::default(),
        }
    }

    /// A failure. `complaints` must have an error.
    pub fn failed(complaints: impl Into<Complaints>) -> Self {
        Self {
            value: None,
            complaints: complaints.into(),
        }
    }
}

impl<T> From<Result<T, Complaint>> for Reply<T> {
    fn from(result: Result<T, Complaint>) -> Self {
        result.map_or_else(Self::failed, Self::ok)
    }
}

/// A provider's plan for one object.
#[derive(Clone, Debug)]
pub struct Planned {
    /// The object as it will be, with unknowns for what only applying can tell.
    pub object: Object,
    /// Attributes that cannot change in place. Providers also list some that have not changed.
    pub requires_replace: Vec<Path>,
    /// Whether the legacy SDK made the plan, which excuses it from matching the configuration.
    pub legacy: bool,
}

/// The outcome of a write.
#[derive(Clone, Debug)]
pub struct Applied {
    /// The object after the write; null if there is none. It can come with errors, when the write
    /// was made in part. Where the provider gave no answer, this is the prior object.
    pub object: Object,
    /// Errors and warnings.
    pub complaints: Complaints,
    /// Whether the legacy SDK answered, which excuses the result from matching the plan.
    pub legacy: bool,
    /// Who vouches for `object`.
    pub verdict: Verdict,
}

impl Applied {
    /// The outcome of a write that was refused before it was sent.
    pub fn unsent(request: crate::ApplyRequest<'_>, error: Complaint) -> Self {
        Self {
            object: request.prior.clone(),
            complaints: error.into(),
            legacy: false,
            verdict: Verdict::Unsent,
        }
    }
}

/// How far the outcome of a write is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The provider answered, with a result or a refusal, and this is what it said.
    Answered,
    /// The request never left firma, so it had no effect. There is an error.
    Unsent,
    /// The request was sent and no usable answer came, so it may have had any effect. There is
    /// an error.
    Unanswered,
    /// The provider's answer was doubtful, and reads have since confirmed the object.
    Repaired,
    /// The provider's answer was doubtful, and nothing has settled it. There is an error.
    InDoubt,
}

/// What came of a write that an earlier run left unsettled. An object here has just been read.
#[derive(Clone, Debug)]
pub enum Recovered {
    /// Nothing that a refresh would not find.
    Nothing,
    /// A new object, which becomes current. An object that was current becomes deposed.
    Created {
        /// The object.
        object: Object,
        /// What it depended on when it was created, for when its block is gone.
        dependencies: Vec<ConfigResource>,
        /// What its configuration made sensitive then.
        sensitive_paths: Vec<Path>,
        /// Whether it is not shown to be what its create would have left.
        tainted: bool,
        /// The error for a run that would delete it, if nobody has said that it is ours.
        if_deleted: Option<Box<Complaint>>,
    },
}

/// What a list block finds.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// In the provider's order.
    pub found: Vec<Listed>,
    /// Whether the provider had more to tell when the limit was reached.
    pub is_cut: bool,
    /// Whether it has given a warning in place of a result, which may stand for an object.
    pub has_gaps: bool,
}

impl Listing {
    /// What was found, if that is all there is.
    pub fn whole(self) -> Option<Vec<Listed>> {
        (!self.is_cut && !self.has_gaps).then_some(self.found)
    }
}

/// An object that a list block has found.
#[derive(Clone, Debug)]
pub struct Listed {
    /// What people know it by.
    pub display_name: String,
    /// A value of its type's identity schema. Never null.
    pub identity: Value,
    /// Its attributes, if they were asked for and given, and else null.
    pub object: Value,
}

/// An object that an import found.
#[derive(Clone, Debug)]
pub struct Imported {
    /// Its resource type. Old providers add related objects of other types.
    pub type_name: String,
    /// Enough of the object to read it.
    pub object: Object,
}
