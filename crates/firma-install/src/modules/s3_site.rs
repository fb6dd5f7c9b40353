//! What the host of an `s3::` source says of where the object is.

use firma_http::Url;

/// Any other host is a service that imitates S3.
const AWS_DOMAINS: [&str; 3] = [".amazonaws.com", ".amazonaws.com.cn", ".amazonaws.eu"];

/// How the host of an interface endpoint in a VPC starts.
const PRIVATE: &str = "bucket.vpce-";

/// Each part is `None` if the host leaves it open.
pub(super) struct Site {
    pub(super) bucket: Option<String>,
    pub(super) region: Option<String>,
    /// Where to ask, in place of the region's public endpoint.
    pub(super) endpoint: Option<String>,
}

impl Site {
    /// `None` for a host of AWS that is not S3's.
    pub(super) fn of(url: &Url) -> Option<Self> {
        let host = url.host_str().unwrap_or_default();
        let Some(labels) = AWS_DOMAINS.iter().find_map(|it| host.strip_suffix(it)) else {
            return Some(Self {
                bucket: None,
                region: None,
                endpoint: Some(url.origin().ascii_serialization()),
            });
        };
        // `[BUCKET.]bucket.vpce-ID.s3.REGION.vpce`
        let Some(labels) = labels.strip_suffix(".vpce") else {
            return Self::public(labels);
        };
        let (bucket, server) = host.split_at(host.rfind(PRIVATE)?);
        Some(Self {
            bucket: bucket.strip_suffix('.').map(Into::into),
            region: Self::public(labels)?.region,
            endpoint: Some(format!("{}://{server}", url.scheme())),
        })
    }

    /// Reads `[BUCKET.]s3[-REGION]` or `[BUCKET.]s3[.dualstack].REGION`.
    fn public(labels: &str) -> Option<Self> {
        let labels: Vec<&str> = labels.split('.').collect();
        let at = (labels.iter()).rposition(|it| *it == "s3" || it.starts_with("s3-"))?;
        let region = labels[at + 1..].last().copied();
        Some(Self {
            bucket: (at > 0).then(|| labels[..at].join(".")),
            region: region.or(labels[at].strip_prefix("s3-")).map(Into::into),
            endpoint: None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn site(labels: &str) -> Site {
        Site::of(&format!("https://{labels}.amazonaws.com/").parse().unwrap()).unwrap()
    }

    #[test]
    fn a_host_may_name_the_bucket_and_the_region() {
        for (host, bucket, region) in [
            ("s3", None, None),
            ("s3-eu-west-1", None, Some("eu-west-1")),
            ("s3.eu-west-1", None, Some("eu-west-1")),
            ("s3-b.s3", Some("s3-b"), None),
            ("a.b.s3-eu-west-1", Some("a.b"), Some("eu-west-1")),
            ("b.s3.dualstack.eu-west-1", Some("b"), Some("eu-west-1")),
        ] {
            let site = site(host);
            assert_eq!(
                (site.bucket.as_deref(), site.region.as_deref()),
                (bucket, region)
            );
            assert_eq!(site.endpoint, None);
        }
    }

    #[test]
    fn an_endpoint_in_a_vpc_is_asked_itself() {
        let labels = "bucket.vpce-1a2b-5e6f.s3.eu-west-1.vpce";
        for (prefix, bucket) in [("", None), ("a.b.", Some("a.b"))] {
            let site = site(&format!("{prefix}{labels}"));
            assert_eq!(site.bucket.as_deref(), bucket);
            assert_eq!(site.region.unwrap(), "eu-west-1");
            assert_eq!(
                site.endpoint.unwrap(),
                format!("https://{labels}.amazonaws.com")
            );
        }
    }
}
