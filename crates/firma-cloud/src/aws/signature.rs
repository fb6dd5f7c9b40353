//! Signature Version 4, which `reqsign` computes.

use std::io;

use firma_http::Request;
use firma_http::url::Position;
use futures_util::FutureExt;
use reqsign_aws_v4::{Credential, RequestSigner};
use reqsign_core::hash::hex_sha256;
use reqsign_core::{Context, SignRequest};

use super::Keys;
use crate::surroundings::header_pairs;

pub(super) fn sign(
    mut request: Request,
    keys: &Keys,
    region: &str,
    service: &str,
) -> io::Result<Request> {
    let mut head = http::Request::builder()
        .method(request.method.as_str())
        .uri(request.url.as_str())
        .header(
            "host",
            &request.url[Position::BeforeHost..Position::AfterPort],
        )
        .header("x-amz-content-sha256", hex_sha256(&request.body));
    for (name, value) in &request.headers {
        head = head.header(name, value);
    }
    let (mut head, ()) = head.body(()).map_err(io::Error::other)?.into_parts();
    let credential = Credential {
        access_key_id: keys.id.clone(),
        secret_access_key: keys.secret.clone(),
        session_token: keys.token.clone(),
        // The server judges that, by a clock that may differ from this machine's.
        expires_in: None,
    };
    let (signer, context) = (RequestSigner::new(service, region), Context::new());
    let signed = signer.sign_request(&context, &mut head, Some(&credential), None);
    // Signing with given keys waits for nothing.
    let signed = signed.now_or_never().ok_or(io::ErrorKind::WouldBlock)?;
    signed.map_err(|error| io::Error::other(format!("the request cannot be signed: {error}")))?;
    request.headers = header_pairs(&head.headers);
    Ok(request)
}
