//! Modules in S3 and Google Cloud Storage.

use std::path::Path;

use firma_http::Request;

use super::address::Address;
use super::fetch::Fetcher;
use crate::remote::Remote;

pub(super) fn object(_: &Remote<'_>, address: Address<'_>) -> Result<Request, String> {
    Err(format!("{} sources are not supported yet", address.kind))
}

pub(super) fn folder(_: &Fetcher<'_>, address: Address<'_>, _: &Path) -> Result<(), String> {
    Err(format!("{} sources are not supported yet", address.kind))
}
