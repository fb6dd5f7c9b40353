//! The resource types of the simulated cloud: one for each way in which an id can be found or lost.

use std::sync::{Arc, LazyLock};

use firma_config::address::Mode;
use firma_provider::{IdentitySchema, ProviderSchema};
use firma_value::Type;
use firma_value::schema::{Attribute, Block, Schema};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Bucket,
    Role,
    Queue,
    Key,
    Network,
    Table,
    Gateway,
    Address,
    Attachment,
    Association,
    Membership,
    Grant,
}

/// Where the id of an object comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Naming {
    Name,
    Server,
    /// A hash of its name and parent. Such an object cannot be changed.
    Digest,
}

impl Kind {
    pub(crate) const ALL: [Self; 12] = [
        Self::Bucket,
        Self::Role,
        Self::Queue,
        Self::Key,
        Self::Network,
        Self::Table,
        Self::Gateway,
        Self::Address,
        Self::Attachment,
        Self::Association,
        Self::Membership,
        Self::Grant,
    ];

    pub(crate) fn named(type_name: &str) -> Self {
        let found = Self::ALL.into_iter().find(|it| it.type_name() == type_name);
        found.expect("only types of the schema are asked for")
    }

    pub(crate) fn type_name(self) -> &'static str {
        self.facts().0
    }

    pub(crate) fn naming(self) -> Naming {
        self.facts().1
    }

    pub(crate) fn description(self) -> &'static str {
        self.facts().2
    }

    /// Whether the cloud lets two objects have the same arguments.
    pub(crate) fn allows_twins(self) -> bool {
        self.naming() == Naming::Server && self != Self::Key
    }

    fn facts(self) -> (&'static str, Naming, &'static str) {
        use Naming::{Digest, Name, Server};
        match self {
            Self::Bucket => ("sim_bucket", Name, "id is the name, by a recipe"),
            Self::Role => ("sim_role", Name, "id is the name, no recipe"),
            Self::Queue => ("sim_queue", Name, "id is the name, by an identity"),
            Self::Key => ("sim_key", Server, "server's id, data source by a recipe"),
            Self::Network => ("sim_network", Server, "server's id, data source, no recipe"),
            Self::Table => ("sim_table", Server, "server's id, logged, by a recipe"),
            Self::Gateway => ("sim_gateway", Server, "server's id, logged, no recipe"),
            Self::Address => ("sim_address", Server, "server's id, no trace"),
            Self::Attachment => ("sim_attachment", Digest, "read by arguments, tells the id"),
            Self::Association => (
                "sim_association",
                Digest,
                "read by arguments, import recipe",
            ),
            Self::Membership => ("sim_membership", Digest, "read by arguments, no recipe"),
            Self::Grant => ("sim_grant", Digest, "read only echoes"),
        }
    }
}

/// The block of every resource type.
pub(crate) static RESOURCE: LazyLock<Block> = LazyLock::new(|| {
    Block::of_attributes([
        ("arn", Attribute::computed(Type::String)),
        ("id", Attribute::computed(Type::String)),
        ("link", Attribute::optional(Type::String)),
        ("name", Attribute::required(Type::String)),
        ("note", Attribute::optional(Type::String)),
        ("parent", Attribute::optional(Type::String)),
    ])
});

pub(crate) static SCHEMAS: LazyLock<Arc<ProviderSchema>> = LazyLock::new(|| {
    let schema = |block| Schema { version: 0, block };
    let lookup = Block::of_attributes([
        ("id", Attribute::computed(Type::String)),
        ("name", Attribute::required(Type::String)),
    ]);
    let identity = IdentitySchema {
        version: 0,
        ty: Type::object([("name", Type::String)]),
        required_for_import: vec!["name".into()],
    };
    let settings = Block::of_attributes([("region", Attribute::optional(Type::String))]);
    let mut all = ProviderSchema::new(schema(settings));
    for kind in Kind::ALL {
        all = all.with_resource(Mode::Managed, kind.type_name(), schema(RESOURCE.clone()));
    }
    for kind in [Kind::Key, Kind::Network] {
        all = all.with_resource(Mode::Data, kind.type_name(), schema(lookup.clone()));
    }
    Arc::new(all.with_identity(Kind::Queue.type_name(), identity))
});
