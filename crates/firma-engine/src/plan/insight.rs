//! What there is to say of the deletions of a plan: why they come, and what they may undo.

use firma_config::address::ResourceInstance;

/// All of it. A plan that deletes nothing has none, and neither has a destroy.
#[derive(Clone, Debug, Default)]
pub struct Insight {
    /// Why objects are replaced or deleted, the most far-reaching first.
    pub causes: Vec<RootCause>,
    /// From and to, for each `moved` block that would spare a deletion and a create.
    pub renames: Vec<(String, String)>,
    /// The objects that stay in the plan, and may go with one that is made anew.
    pub exposures: Vec<Exposure>,
}

/// One thing that leads to replacements or deletions.
#[derive(Clone, Debug)]
pub struct RootCause {
    /// What it is.
    pub origin: Origin,
    /// Whether the first objects that it reaches are replaced, or only deleted.
    pub replaces: bool,
    /// Those objects.
    pub direct: Vec<ResourceInstance>,
    /// How many more are replaced or deleted because of them.
    pub indirect: usize,
}

/// Where a chain of changes starts. The texts are addresses and names, and never values.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// Variables or data sources whose values are in the new object, and not in the old.
    Values(Vec<String>),
    /// Arguments that have other values, for a reason that the plan cannot see.
    Arguments {
        /// Their block.
        block: String,
        /// Their names.
        names: Vec<String>,
        /// The variables and data sources behind them that may have changed.
        values: Vec<String>,
    },
    /// This object has been changed or deleted outside firma.
    Drift(String),
    /// This object is new.
    Creation(String),
    /// This data source is read only during the apply, since it depends on a change.
    LateRead(String),
    /// This block or module is no longer in the configuration.
    Removal(String),
    /// The object is tainted.
    Taint,
    /// `-replace` names it.
    Request,
    /// An earlier apply or round has left the work.
    Unfinished,
}

/// An object that is made anew, and those that its deletion may take along.
#[derive(Clone, Debug)]
pub struct Exposure {
    /// The instance whose object is deleted.
    pub parent: ResourceInstance,
    /// The instances that the plan does not create.
    pub children: Vec<ResourceInstance>,
}
