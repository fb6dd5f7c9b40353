//! Where services are.

use std::io;

use firma_http::Url;
use firma_http::url::Host;

use super::Session;
use crate::{encode, parse_url};

/// The start of a region's name, its domain, and its domain for IPv6.
const PARTITIONS: &[(&str, &str, &str)] = &[
    ("cn-", "amazonaws.com.cn", "api.amazonwebservices.com.cn"),
    ("eusc-", "amazonaws.eu", "api.amazonwebservices.eu"),
    ("us-iso-", "c2s.ic.gov", "api.aws.ic.gov"),
    ("us-isob-", "sc2s.sgov.gov", "api.aws.scloud"),
    ("eu-isoe-", "cloud.adc-e.uk", "api.cloud-aws.adc-e.uk"),
    ("us-isof-", "csp.hci.ic.gov", "api.aws.hci.ic.gov"),
];

impl Session {
    /// Whether the user has said where `service` is, which may then not be AWS's own.
    pub fn has_custom_endpoint(&self, service: &str) -> bool {
        !matches!(self.custom_endpoint(service), Ok(None))
    }

    pub(super) fn endpoint_in(&self, service: &str, region: &str) -> io::Result<Url> {
        if let Some(url) = self.custom_endpoint(service)? {
            return Ok(url);
        }
        if !region.chars().all(is_plain) {
            return Err(io::Error::other(format!("{region:?} is not a region")));
        }
        let switch = |given: Option<bool>, variable, key| {
            given.unwrap_or_else(|| self.profiles.is_on(variable, key))
        };
        let (fips, dual) = (self.config.fips, self.config.dual_stack);
        let fips = switch(fips, "AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint");
        let dual = switch(dual, "AWS_USE_DUALSTACK_ENDPOINT", "use_dualstack_endpoint");
        parse_url(&host(service, region, fips, dual), "the region's endpoint")
    }

    pub(super) fn custom_endpoint(&self, service: &str) -> io::Result<Option<Url>> {
        let name = service.to_uppercase();
        let ignored = "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS";
        let heeded = !(self.profiles).is_on(ignored, "ignore_configured_endpoint_urls");
        (self.config.endpoints.get(service).cloned())
            // Terraform reads these two itself, whatever that setting says.
            .or_else(|| self.variable(&format!("AWS_ENDPOINT_URL_{name}")))
            .or_else(|| self.variable(&format!("AWS_{name}_ENDPOINT")))
            .or_else(|| self.variable("AWS_ENDPOINT_URL").filter(|_| heeded))
            .or_else(|| self.profiles.endpoint(service).filter(|_| heeded))
            .map(|text| parse_url(&text, &format!("the endpoint of {service}")))
            .transpose()
    }
}

fn is_plain(c: char) -> bool {
    c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-'
}

fn host(service: &str, region: &str, fips: bool, dual_stack: bool) -> String {
    let partition = PARTITIONS.iter().find(|it| region.starts_with(it.0));
    let &(_, domain, dual_domain) = partition.unwrap_or(&("", "amazonaws.com", "api.aws"));
    // In GovCloud only S3 has a FIPS endpoint of its own. The others' usual ones comply.
    let is_built_in = region.starts_with("us-gov-") && service != "s3" && !dual_stack;
    let fips = if fips && !is_built_in { "-fips" } else { "" };
    match (service, dual_stack) {
        ("s3", true) => format!("s3{fips}.dualstack.{region}.{domain}"),
        (_, true) => format!("{service}{fips}.{region}.{dual_domain}"),
        (_, false) => format!("{service}{fips}.{region}.{domain}"),
    }
}

/// It ends in a slash.
pub(super) fn of_bucket(mut url: Url, bucket: &str, path_style: bool) -> io::Result<Url> {
    let base = url.path().trim_end_matches('/').to_owned();
    // A certificate for `*.s3...` covers no name with a dot.
    let fits = |c| is_plain(c) || (c == '.' && url.scheme() == "http");
    match url.host() {
        Some(Host::Domain(domain)) if !path_style && bucket.chars().all(fits) => {
            let host = format!("{bucket}.{domain}");
            url.set_host(Some(&host)).map_err(io::Error::other)?;
            url.set_path(&format!("{base}/"));
        }
        _ => url.set_path(&format!("{base}/{}/", encode(bucket))),
    }
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_follow_the_partition() {
        for (service, region, fips, dual_stack, expected) in [
            (
                "s3",
                "cn-north-1",
                false,
                false,
                "s3.cn-north-1.amazonaws.com.cn",
            ),
            (
                "s3",
                "us-east-2",
                true,
                true,
                "s3-fips.dualstack.us-east-2.amazonaws.com",
            ),
            (
                "sts",
                "us-gov-west-1",
                true,
                false,
                "sts.us-gov-west-1.amazonaws.com",
            ),
            (
                "dynamodb",
                "eu-west-1",
                false,
                true,
                "dynamodb.eu-west-1.api.aws",
            ),
        ] {
            assert_eq!(host(service, region, fips, dual_stack), expected);
        }
    }

    #[test]
    fn a_bucket_goes_into_the_host_only_where_it_can() {
        for (endpoint, bucket, path_style, expected) in [
            ("https://s3.test", "a", false, "https://a.s3.test/"),
            ("https://s3.test/v1/", "a", true, "https://s3.test/v1/a/"),
            ("https://s3.test", "a.b", false, "https://s3.test/a.b/"),
            ("https://s3.test", "A_b", false, "https://s3.test/A_b/"),
            ("http://127.0.0.1:9", "a", false, "http://127.0.0.1:9/a/"),
        ] {
            let url = of_bucket(endpoint.parse().unwrap(), bucket, path_style);
            assert_eq!(url.unwrap().as_str(), expected);
        }
    }
}
