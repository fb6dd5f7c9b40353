//! Signature Version 4, which `aws-sigv4` computes.

use std::error::Error;
use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{
    self, PayloadChecksumKind, PercentEncodingMode, SignableBody, SignableRequest, SigningSettings,
    UriPathNormalizationMode,
};
use aws_sigv4::sign::v4::SigningParams;
use firma_http::Request;

pub(super) fn sign(
    mut request: Request,
    keys: Credentials,
    time: SystemTime,
    region: &str,
    service: &str,
) -> Result<Request, Box<dyn Error>> {
    let mut settings = SigningSettings::default();
    if service == "s3" {
        settings.percent_encoding_mode = PercentEncodingMode::Single;
        settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
        settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
    }
    let identity = keys.into();
    let parameters = SigningParams::builder()
        .identity(&identity)
        .region(region)
        .name(service)
        .time(time)
        .settings(settings)
        .build()?;
    let headers = request.headers.iter().map(|it| (&*it.0, &*it.1));
    let body = SignableBody::Bytes(&request.body);
    let signable = SignableRequest::new(&request.method, request.url.as_str(), headers, body)?;
    let (proof, _) = http_request::sign(signable, &parameters.into())?.into_parts();
    (request.headers).extend(proof.headers().map(|it| (it.0.into(), it.1.into())));
    Ok(request)
}
