//! A web server that says where a module is, in a header or in a `meta` tag.

use firma_config::PackageSource;
use firma_http::{Url, redact};

use crate::remote::{Remote, resolve};

pub(super) const HEADER: &str = "x-terraform-get";

pub(super) fn referral(remote: &Remote<'_>, mut url: Url) -> Result<PackageSource, String> {
    url.query_pairs_mut().append_pair("terraform-get", "1");
    let response = remote.read(url)?;
    let location = response.header(HEADER).map(str::to_owned);
    let location = location.or_else(|| meta_tag(&response.text())).ok_or(
        "the server names no source in an X-Terraform-Get header or a meta tag; for an archive \
         whose name does not tell its kind, add ?archive=zip or ?archive=tar.gz",
    )?;
    follow(&response.url, &location)
}

/// The source that the answer from `base` names.
pub(super) fn follow(base: &Url, location: &str) -> Result<PackageSource, String> {
    let is_relative = (["/", "./", "../"].iter()).any(|start| location.starts_with(start));
    let source = match is_relative {
        true => PackageSource::url(resolve(base, location)?.as_str()),
        false => PackageSource::url(location.trim()),
    };
    source.map_err(|reason| {
        format!(
            "{} names a source that cannot be used: {reason}",
            redact(base)
        )
    })
}

/// The `content` of `<meta name="terraform-get">`.
fn meta_tag(page: &str) -> Option<String> {
    let tags = page.split('<').filter_map(|tag| {
        let (name, rest) = tag.split('>').next()?.split_once(char::is_whitespace)?;
        name.eq_ignore_ascii_case("meta").then_some(rest)
    });
    let mut ours = tags.filter(|tag| attribute(tag, "name") == Some("terraform-get"));
    Some(attribute(ours.next()?, "content")?.replace("&amp;", "&"))
}

fn attribute<'a>(mut tag: &'a str, wanted: &str) -> Option<&'a str> {
    loop {
        let (name, rest) = tag.split_once('=')?;
        let rest = rest.trim_start();
        let (value, rest) = match rest.chars().next()? {
            quote @ ('"' | '\'') => rest[1..].split_once(quote)?,
            _ => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
        };
        if name.trim().eq_ignore_ascii_case(wanted) {
            return Some(value);
        }
        tag = rest;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_tag_is_found_however_it_is_written() {
        let page = "<meta charset=utf-8><META\n content = 'a?b=1&amp;c=2' NAME=terraform-get >";
        assert_eq!(super::meta_tag(page).unwrap(), "a?b=1&c=2");
        assert_eq!(
            super::meta_tag("<meta name=\"go-import\" content=\"a\"/>"),
            None
        );
    }
}
