//! The configurations in which a provider has found no fault, so that none is checked twice.
//!
//! An apply validates each instance again, and most are just as they were in the plan.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use prost::Message;
use sha2::{Digest, Sha256};

use super::session::Session;
use super::wire::{Call, Diagnostic, Protocol};
use crate::Complaint;

#[derive(Default)]
pub(super) struct Approvals {
    /// The digests of the requests, which may hold secrets.
    passed: RefCell<HashSet<[u8; 32]>>,
    is_configured: Cell<bool>,
}

impl Approvals {
    /// Makes a call that validates, unless the same request has passed without a remark.
    pub(super) async fn validate<A: Message + Default + 'static>(
        &self,
        session: &Session,
        call: Call,
        request: impl Message + 'static,
        diagnostics: fn(A) -> Vec<Diagnostic>,
    ) -> Result<Vec<Diagnostic>, Complaint> {
        let digest = Sha256::new_with_prefix(call.path(Protocol::V6))
            .chain_update(request.encode_to_vec())
            .finalize()
            .into();
        if self.passed.borrow().contains(&digest) {
            return Ok(Vec::new());
        }
        let remarks = diagnostics(session.ask(call, request).await?);
        if remarks.is_empty() {
            self.passed.borrow_mut().insert(digest);
        }
        Ok(remarks)
    }

    /// A provider may judge by its own configuration, so nothing that it said before holds.
    pub(super) fn configured(&self) {
        self.passed.take();
        self.is_configured.set(true);
    }

    pub(super) fn is_configured(&self) -> bool {
        self.is_configured.get()
    }
}
