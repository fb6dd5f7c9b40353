//! The backend `kubernetes`: states in secrets, and locks in leases.

mod access;
mod cluster;
mod kubeconfig;
mod lease;
mod plugin;
mod secrets;

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use firma_http::redact;
use firma_state::LockInfo;
use firma_value::Type;

use self::cluster::{Cluster, SECRETS, label};
use self::lease::Lease;
use self::secrets::Secrets;
use crate::arguments::{Arguments, wrong};
use crate::backend::Holder;
use crate::kind::{Kind, block, nested, optional, required};
use crate::remote::{Attempt, Item, Service, Slot, Stored};

pub(crate) const KIND: Kind = Kind {
    name: "kubernetes",
    schema: || {
        let strings = "namespace host username password client_certificate client_key
            cluster_ca_certificate config_path config_context config_context_auth_info
            config_context_cluster token proxy_url";
        let exec = nested([
            required("api_version command"),
            optional(Type::map(Type::String), "env"),
            optional(Type::list(Type::String), "args"),
        ]);
        let arguments = block([
            required("secret_suffix"),
            optional(Type::String, strings),
            // Terraform accepts `load_config_file`, and makes no use of it either.
            optional(Type::Bool, "in_cluster_config load_config_file insecure"),
            optional(Type::map(Type::String), "labels"),
            optional(Type::list(Type::String), "config_paths"),
        ]);
        arguments.with_block("exec", exec)
    },
    names_state: "secret_suffix",
    of_opentofu: &[],
    prepare: |arguments, _| Ok(Holder::Remote(Arc::new(Kubernetes::new(arguments)?))),
};

/// The labels by which Terraform finds a state.
const IS_STATE: &str = "tfstate";
const SUFFIX: &str = "tfstateSecretSuffix";
const WORKSPACE: &str = "tfstateWorkspace";

type Labels = BTreeMap<String, String>;

struct Kubernetes {
    cluster: Arc<Cluster>,
    suffix: String,
    /// All but that of the workspace.
    labels: Labels,
}

/// Selects what has the same values for the labels with these `names`.
fn selector(labels: &Labels, names: &[&str]) -> String {
    let chosen = labels
        .iter()
        .filter(|(name, _)| names.contains(&name.as_str()));
    let terms = Vec::from_iter(chosen.map(|(name, value)| format!("{name}={value}")));
    terms.join(",")
}

impl Kubernetes {
    fn new(arguments: Arguments<'_>) -> io::Result<Self> {
        let suffix = arguments.required("secret_suffix")?;
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-.".contains(c);
        if !suffix.chars().all(is_plain) {
            return Err(wrong(
                "secret_suffix may have only lower-case ASCII letters, digits, dashes and dots",
            ));
        }
        if (suffix.rsplit('-').next()).is_some_and(|it| it.parse::<i64>().is_ok()) {
            return Err(wrong(
                "secret_suffix must not end in a number of its own, which stands for a part of a \
                 large state",
            ));
        }
        let mut labels = Labels::from_iter(arguments.pairs("labels"));
        let mut reserved = [IS_STATE, SUFFIX, WORKSPACE].into_iter();
        if let Some(name) = reserved.find(|it| labels.contains_key(*it)) {
            return Err(wrong(format!("labels must not have {name}")));
        }
        labels.extend([
            (IS_STATE.into(), "true".into()),
            (SUFFIX.into(), suffix.clone()),
        ]);
        (labels.entry("app.kubernetes.io/managed-by".into())).or_insert("terraform".into());
        Ok(Self {
            cluster: Arc::new(Cluster::new(arguments)?),
            suffix,
            labels,
        })
    }

    fn name(&self, workspace: &str) -> String {
        format!("tfstate-{workspace}-{}", self.suffix)
    }
}

impl Service for Kubernetes {
    fn reads_at_once(&self) -> bool {
        true
    }

    fn workspaces(&self) -> io::Result<Vec<String>> {
        let selector = selector(&self.labels, &[IS_STATE, SUFFIX]);
        let secrets = self.cluster.secrets(&selector, false)?;
        let names = secrets.iter().filter_map(|it| label(it, WORKSPACE));
        Ok(names.map(String::from).collect())
    }

    fn location(&self, workspace: &str) -> String {
        redact(&self.cluster.url(SECRETS, Some(&self.name(workspace))))
    }

    fn journal_location(&self, workspace: &str) -> Option<String> {
        Some(self.location(workspace) + Item::LOG.suffix())
    }

    fn slot(self: Arc<Self>, workspace: &str) -> Box<dyn Slot> {
        let (state, mut labels) = (self.name(workspace), self.labels.clone());
        labels.insert(WORKSPACE.into(), workspace.into());
        Box::new(KubernetesSlot {
            lease: Lease::new(self.cluster.clone(), &state, labels.clone()),
            cluster: self.cluster.clone(),
            state,
            labels,
            items: BTreeMap::new(),
            has_written: false,
        })
    }
}

struct KubernetesSlot {
    cluster: Arc<Cluster>,
    state: String,
    labels: Labels,
    lease: Lease,
    items: BTreeMap<Item, Secrets>,
    has_written: bool,
}

impl KubernetesSlot {
    fn secrets(&mut self, item: Item) -> &mut Secrets {
        let new = || Secrets::new(self.cluster.clone(), item, &self.state, self.labels.clone());
        self.items.entry(item).or_insert_with(new)
    }
}

impl Slot for KubernetesSlot {
    fn get(&mut self, item: Item) -> io::Result<Option<Stored>> {
        let may_write = self.has_written || self.lease.is_held();
        self.secrets(item).get(may_write)
    }

    fn has(&mut self, item: Item, _: io::Error) -> io::Result<bool> {
        self.secrets(item).is_listed()
    }

    fn put(&mut self, item: Item, bytes: &[u8], over: Option<&str>) -> io::Result<Option<String>> {
        self.has_written = true;
        self.secrets(item).put(bytes, over)
    }

    fn delete(&mut self, item: Item) -> io::Result<()> {
        self.secrets(item).delete()?;
        match item {
            Item::State => self.lease.delete(),
            Item::Journal(_) => Ok(()),
        }
    }

    fn lock(&mut self, info: &LockInfo) -> io::Result<Attempt> {
        self.lease.take(info)
    }

    fn unlock(&mut self, holder: &LockInfo) -> io::Result<bool> {
        self.lease.release(&holder.id)
    }
}
