//! `provisioner` and `connection` blocks.

use firma_syntax::{Body, Diagnostics, Expr, Span};

/// What a `resource` or `removed` block says about provisioning.
#[derive(Debug, Default)]
pub struct Provisioning {
    /// Its own `connection` block.
    pub connection: Option<Body>,
    /// Its `provisioner` blocks, in source order.
    pub provisioners: Vec<Provisioner>,
}

impl Provisioning {
    /// The provisioners that run at `moment`, in order.
    pub fn at(&self, moment: Moment) -> impl Iterator<Item = &Provisioner> {
        self.provisioners.iter().filter(move |it| it.when == moment)
    }

    /// Whether any provisioner runs at `moment`.
    pub fn runs_at(&self, moment: Moment) -> bool {
        self.at(moment).next().is_some()
    }

    /// The expressions that follow a create. Those that a destroy evaluates need nothing.
    pub fn expressions(&self) -> impl Iterator<Item = Expr> {
        let own = self.at(Moment::Create);
        let own = own.flat_map(|it| it.connection.iter().chain([&it.body]));
        own.flat_map(arguments)
    }

    /// Those of its own `connection` block. As in Terraform, the resource waits for them even if no
    /// provisioner uses them.
    pub fn shared_expressions(&self) -> impl Iterator<Item = Expr> {
        self.connection.iter().flat_map(arguments)
    }
}

/// The values of the arguments in `body`. Mistakes in it are left for its decoding to report.
pub(crate) fn arguments(body: &Body) -> impl Iterator<Item = Expr> + use<> {
    let attributes = body.just_attributes(&mut Diagnostics::new());
    attributes.into_iter().map(|it| it.expr)
}

/// A `provisioner` block.
#[derive(Debug)]
pub struct Provisioner {
    /// Its label.
    pub kind: ProvisionerKind,
    /// Its `when`.
    pub when: Moment,
    /// Whether it has `on_failure = continue`.
    pub may_fail: bool,
    /// Its `connection` block, laid over that of its resource.
    pub connection: Option<Body>,
    /// All else, to be decoded against the provisioner's schema.
    pub body: Body,
    /// Where it is.
    pub span: Span,
}

/// When a provisioner runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// After its object has been created.
    Create,
    /// Before its object is deleted.
    Destroy,
}

/// The provisioners that there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Display)]
#[display("{}", self.name())]
pub enum ProvisionerKind {
    /// Runs a command here.
    LocalExec,
    /// Runs scripts on another machine.
    RemoteExec,
    /// Copies files to another machine.
    File,
}

impl ProvisionerKind {
    pub(crate) const ALL: [Self; 3] = [Self::LocalExec, Self::RemoteExec, Self::File];

    /// Whether it uses a connection.
    pub fn connects(self) -> bool {
        self != Self::LocalExec
    }

    /// The label that asks for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::LocalExec => "local-exec",
            Self::RemoteExec => "remote-exec",
            Self::File => "file",
        }
    }
}
