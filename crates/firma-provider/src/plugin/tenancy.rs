//! A provider that runs already is one process, and so holds one configuration.
//!
//! Terraform sends it each alias's in turn, and the last then serves the resources of all. Here the
//! sessions that agree share the process, and one that differs is refused.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use firma_config::address::ProviderSource;
use prost::Message;
use tokio::sync::OnceCell;

use super::wire::ConfigureRequest;
use crate::running::VARIABLE;
use crate::{Complaint, Complaints};

#[derive(Default)]
pub(super) struct Tenancy(RefCell<Weak<Tenant>>);

/// A configuration that holds the process for as long as a session keeps it.
pub(super) struct Tenant {
    config: Vec<u8>,
    /// What the provider said of it. It is sent once, since calls may be under way by the second time.
    pub(super) answer: OnceCell<Complaints>,
}

impl Tenancy {
    pub(super) fn join(
        &self,
        source: &ProviderSource,
        request: &ConfigureRequest,
    ) -> Result<Rc<Tenant>, Complaint> {
        let config = request
            .config
            .iter()
            .flat_map(Message::encode_to_vec)
            .collect();
        let present = self.0.borrow().upgrade();
        match present {
            Some(tenant) if tenant.config == config => Ok(tenant),
            Some(_) => Err(Complaint::error(
                "A running provider cannot hold two configurations",
                format!(
                    "{VARIABLE} names one process for {source}, and this run needs it with \
                     different settings. The last would serve the resources of both. Use -target \
                     or a smaller configuration, so that only one is needed."
                ),
            )),
            None => {
                let answer = OnceCell::new();
                let tenant = Rc::new(Tenant { config, answer });
                self.0.replace(Rc::downgrade(&tenant));
                Ok(tenant)
            }
        }
    }
}
