//! The lock: a lease whose holder is the lock's ID. It never expires, and stays when it is free.

use std::io;
use std::sync::Arc;

use firma_state::LockInfo;
use serde_json::{Value, json};

use super::Labels;
use super::cluster::{Cluster, LEASES, annotation};
use crate::arguments::wrong;
use crate::remote::Attempt;

const INFO: &str = "app.terraform.io/lock-info";

pub(super) struct Lease {
    cluster: Arc<Cluster>,
    name: String,
    labels: Labels,
    tenure: Tenure,
}

enum Tenure {
    None,
    /// This run holds it, and has left it like this.
    Held(Value),
    /// This run has held it, and has deleted it with the workspace.
    Deleted,
}

fn holder(lease: &Value) -> Option<LockInfo> {
    let id = lease["spec"]["holderIdentity"].as_str()?;
    let info = annotation(lease, INFO).and_then(|it| serde_json::from_str(it).ok());
    let mut info: LockInfo = info.unwrap_or_default();
    info.id = id.into();
    Some(info)
}

impl Lease {
    /// That of the secret `state`, with its `labels`.
    pub(super) fn new(cluster: Arc<Cluster>, state: &str, labels: Labels) -> Self {
        Self {
            cluster,
            name: format!("lock-{state}"),
            labels,
            tenure: Tenure::None,
        }
    }

    pub(super) fn is_held(&self) -> bool {
        matches!(self.tenure, Tenure::Held(_))
    }

    pub(super) fn take(&mut self, info: &LockInfo) -> io::Result<Attempt> {
        // The second look finds who has come first, which may be this run's repeated request.
        for _ in 0..2 {
            let found = self.cluster.get(LEASES, &self.name)?;
            let new = || json!({"metadata": {"name": self.name, "labels": self.labels}});
            let mut lease = found.unwrap_or_else(new);
            let saved = match holder(&lease) {
                Some(holder) if holder.id == info.id => Some(lease),
                Some(holder) => return Ok(Attempt::Held(Some(Box::new(holder)))),
                None => {
                    lease["spec"]["holderIdentity"] = json!(info.id);
                    lease["metadata"]["annotations"][INFO] = serde_json::to_string(info)?.into();
                    self.cluster.save(LEASES, &lease)?
                }
            };
            if let Some(lease) = saved {
                self.tenure = Tenure::Held(lease);
                return Ok(Attempt::Taken(info.id.clone()));
            }
        }
        Ok(Attempt::Held(None))
    }

    /// Whether `id` was its holder.
    pub(super) fn release(&mut self, id: &str) -> io::Result<bool> {
        let mut found = match std::mem::replace(&mut self.tenure, Tenure::None) {
            Tenure::Deleted => return Ok(true),
            Tenure::Held(lease) => Some(lease),
            Tenure::None => self.cluster.get(LEASES, &self.name)?,
        };
        for _ in 0..3 {
            let Some(mut lease) = found.filter(|it| it["spec"]["holderIdentity"] == id) else {
                return Ok(false);
            };
            lease["spec"]["holderIdentity"] = Value::Null;
            if let Some(annotations) = lease["metadata"]["annotations"].as_object_mut() {
                annotations.remove(INFO);
            }
            if self.cluster.save(LEASES, &lease)?.is_some() {
                return Ok(true);
            }
            found = self.cluster.get(LEASES, &self.name)?;
        }
        Err(wrong("something else keeps changing its lease"))
    }

    pub(super) fn delete(&mut self) -> io::Result<()> {
        self.cluster.delete(LEASES, &self.name)?;
        self.tenure = Tenure::Deleted;
        Ok(())
    }
}
