//! The fields of a logged HTTP answer, in JSON or XML.
//!
//! Providers log only the start of a long body, which no parser would take.

use std::sync::LazyLock;

use regex::Regex;

use super::log_entry::LogEntry;
use crate::values::words::plain;

/// A JSON key with its value if that is a string or a number, or an XML tag with its text.
static FIELD: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let json = r#""([\w.-]+)"\s*:\s*(?:("(?:[^"\\]|\\.)*")|(\d+)[\s,}])?"#;
    Regex::new(&format!(r"{json}|<(\w+)(?:\s[^<>]*)?>(?:([^<]+)</)?")).ok()
});

/// The names, in a [plain](plain) form, with their texts. One that holds others has no text.
pub(crate) struct Body(Vec<(String, String)>);

impl Body {
    /// The fields of the body, in order, and then the headers.
    pub(crate) fn of(entry: &LogEntry) -> Self {
        let bodies = entry.strings().filter(|(key, _)| key.ends_with("body"));
        let headers = entry.strings().filter_map(|(key, value)| {
            Some((plain(key.split_once("header.")?.1), value.to_owned()))
        });
        let fields = bodies.flat_map(|(_, text)| fields(text));
        Self(fields.chain(headers).collect())
    }

    /// The text of the first field with the last name of `path`, after the fields with the others.
    pub(crate) fn at(&self, path: &[String]) -> Option<String> {
        let (mut rest, (last, outer)) = (self.0.iter(), path.split_last()?);
        for step in outer.iter().map(|it| plain(it)) {
            rest.find(|(name, _)| *name == step)?;
        }
        let last = plain(last);
        let found = rest.find(|(name, text)| *name == last && !text.is_empty());
        found.map(|(_, text)| text.clone())
    }

    /// The text of the one field with this name, unless it may be masked or escaped.
    pub(crate) fn only(&self, name: &str) -> Option<&str> {
        let name = plain(name);
        let mut texts = self.0.iter().filter(|(it, _)| *it == name);
        let (_, text) = texts.next()?;
        let is_plain = !text.is_empty() && !text.contains("***") && !text.contains('&');
        (is_plain && texts.next().is_none()).then_some(text)
    }

    /// The texts that may be the id of an object of `type_name`: those of the fields that are
    /// called `Id` or `Arn`, alone or after words of the type's name.
    pub(crate) fn likely_ids(&self, type_name: &str) -> Vec<&str> {
        let type_name = plain(type_name);
        let mut ids = Vec::new();
        for ending in ["id", "identifier", "arn", "url"] {
            let is_it = |name: &str| {
                name.strip_suffix(ending)
                    .is_some_and(|it| type_name.contains(it))
            };
            let found = (self.0.iter()).filter(|(name, text)| is_it(name) && !text.is_empty());
            ids.extend(found.map(|(_, text)| text.as_str()).take(2));
        }
        ids.dedup();
        ids
    }
}

fn fields(text: &str) -> impl Iterator<Item = (String, String)> {
    let found = FIELD.iter().flat_map(move |it| it.captures_iter(text));
    found.filter_map(|groups| {
        let part = |at| groups.get(at).map(|it| it.as_str());
        let text = match part(2) {
            Some(string) => serde_json::from_str(string).ok()?,
            None => part(3).or(part(5)).unwrap_or_default().trim().to_owned(),
        };
        Some((plain(part(1).or(part(4))?), text))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn body(text: &str) -> Body {
        let line = serde_json::json!({
            "@message": "", "http.response.body": text, "http.response.header.x_box_url": "/b/1",
        });
        Body::of(&LogEntry::structured(&line.to_string()).unwrap())
    }

    fn at(body: &Body, path: &str) -> Option<String> {
        body.at(&Vec::from_iter(path.split('.').map(String::from)))
    }

    #[test]
    fn fields_are_found_in_json_and_xml_that_is_cut_short() {
        let json = r#"{"Owner": {"Id": "o-1"}, "Box": {"Id": "a\/b", "Size": 12, "Arn": "arn:cu"#;
        let xml =
            "<R x=\"1\"><owner><id>o-1</id></owner><box>\n<id>a/b</id><size>12</size><arn>arn:cu";
        for body in [body(json), body(xml)] {
            assert_eq!(at(&body, "Box.Id").unwrap(), "a/b");
            assert_eq!(at(&body, "Id").unwrap(), "o-1");
            assert_eq!(at(&body, "size").unwrap(), "12");
            assert_eq!(at(&body, "X-Box-Url").unwrap(), "/b/1");
            assert_eq!((at(&body, "Arn"), at(&body, "Box")), (None, None));
        }
    }

    #[test]
    fn only_ids_that_fit_the_type_are_likely() {
        let text =
            r#"{"RequestId": "r", "BoxArn": "a", "Secret": "s", "OwnerId": "o", "BoxId": "b"}"#;
        assert_eq!(body(text).likely_ids("cloud_box"), ["b", "a"]);
    }
}
