//! Who holds a lock.

use std::fmt;

use firma_environment::Environment;
use serde::{Deserialize, Serialize};

use crate::TERRAFORM_VERSION;

/// What a lock's holder says about itself, in the JSON that Terraform uses.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct LockInfo {
    /// Names this taking of the lock.
    #[serde(rename = "ID")]
    pub id: String,
    /// What the holder is doing, such as `OperationTypeApply`.
    pub operation: String,
    /// Anything else that it has to say.
    pub info: String,
    /// `user@host`.
    pub who: String,
    /// Its version of Terraform.
    pub version: String,
    /// When it took the lock, in RFC 3339.
    pub created: String,
    /// The state that it locked.
    pub path: String,
    /// A file on its machine that it keeps locked for as long as it lives.
    #[serde(rename = "FirmaWitness", skip_serializing_if = "Option::is_none")]
    pub witness: Option<String>,
    /// Its process, which only firma tells.
    #[serde(rename = "FirmaProcess", skip_serializing_if = "Option::is_none")]
    process: Option<Process>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Process {
    host: String,
    id: u32,
    parent: u32,
}

impl LockInfo {
    /// Describes this process, about to lock the state at `path` for the user of `environment`.
    pub fn new(environment: &Environment, operation: &str, path: String) -> Self {
        let user = environment.user();
        let host = gethostname::gethostname();
        Self {
            id: uuid::Uuid::new_v4().to_string(),
            operation: operation.to_owned(),
            info: format!(
                "firma {}, process {}",
                env!("CARGO_PKG_VERSION"),
                std::process::id()
            ),
            who: format!("{}@{}", user.unwrap_or_default(), host.display()),
            version: TERRAFORM_VERSION.to_owned(),
            created: jiff::Timestamp::now().to_string(),
            path,
            witness: None,
            process: Some(Process {
                host: host.display().to_string(),
                id: std::process::id(),
                parent: std::os::unix::process::parent_id(),
            }),
        }
    }

    /// Stops taking the holder for a process of this machine, whatever its host is called.
    pub fn forget_process(&mut self) {
        self.process = None;
    }

    /// Whether the holder runs on this machine, and its parent has died since it took the lock.
    /// Only Linux tells.
    pub fn has_lost_its_parent(&self) -> bool {
        self.process.as_ref().is_some_and(|process| {
            gethostname::gethostname() == *process.host
                && parent_of(process.id).is_some_and(|parent| parent != process.parent)
        })
    }
}

fn parent_of(process: u32) -> Option<u32> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
    parent.trim().parse().ok()
}

/// The lines that wrappers read the lock's ID from.
impl fmt::Display for LockInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Lock Info:")?;
        let fields = [
            ("ID:", &self.id),
            ("Path:", &self.path),
            ("Operation:", &self.operation),
            ("Who:", &self.who),
            ("Version:", &self.version),
            ("Created:", &self.created),
            ("Info:", &self.info),
        ];
        for (label, text) in fields.into_iter().filter(|(_, text)| !text.is_empty()) {
            write!(f, "\n  {label:<10} {}", text.replace(char::is_control, " "))?;
        }
        Ok(())
    }
}
