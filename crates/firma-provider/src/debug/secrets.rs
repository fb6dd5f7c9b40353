//! What is kept out of the providers' log.
//!
//! A log is read by others and kept for long, so a secret of any object is hidden in every line.

use std::ops::Range;

use firma_environment::Environment;
use firma_value::schema::Block;
use firma_value::{HIDDEN, Marks, Path, Secrets, Step, Value, hide};
use percent_encoding::percent_decode_str;

use crate::names::{CREDENTIALS, is_among, is_switch};

/// More names of credentials. Their values may shape a schema, for all that firma knows.
const ALSO_SECRET: &str = "TF_TOKEN_* CREDENTIALS *_KEYFILE_JSON *_KEY_DATA *_AUTH *_JWT
    *_SECRET_ID *_CLIENT_CERTIFICATE *CONNECTION_STRING *_CONN_STR *AUTHORIZATION *_PAT";

/// Headers whose tokens a provider may have got by itself.
const HEADERS: [&str; 3] = [
    "authorization:",
    "proxy-authorization:",
    "x-amz-security-token:",
];

pub(super) struct KnownSecrets(Secrets);

impl KnownSecrets {
    /// The credentials in `environment`.
    pub(super) fn of(environment: &Environment) -> Self {
        let known = Self(Secrets::default());
        for (name, value) in environment.variables() {
            known.note_setting(name, &value.to_string_lossy());
        }
        known
    }

    pub(super) fn note(&self, value: &Value, schema: Option<&Block>) {
        let marked = schema.map_or_else(|| value.clone(), |it| it.mark_sensitive(value));
        self.learn(|new| {
            new.note(&marked, Marks::SENSITIVE);
            new.note(&marked, Marks::EPHEMERAL);
            if let Some(schema) = schema.filter(|it| it.has_write_only()) {
                value.walk(&mut |path: &Path, part: &Value| {
                    if schema.attribute_at(path).is_some_and(|it| it.write_only) {
                        new.note_all(part);
                    }
                    true
                });
            }
        });
    }

    pub(super) fn note_all(&self, value: &Value) {
        self.learn(|new| new.note_all(value));
    }

    /// Providers leave many credentials unmarked in their schema, as aws does with `secret_key`.
    pub(super) fn note_credentials(&self, config: &Value) {
        config.walk(&mut |path: &Path, part: &Value| {
            if let Some(text) = part.as_str() {
                let name = path.steps().iter().rev().find_map(|step| match step {
                    Step::Attribute(name) | Step::Key(name) => Some(&**name),
                    _ => None,
                });
                self.note_setting(name.unwrap_or_default(), text);
            }
            true
        });
    }

    fn note_setting(&self, name: &str, value: &str) {
        let name = name.to_uppercase().replace('-', "_");
        let is_named = |names: &&str| is_among(names, name.as_bytes());
        if [CREDENTIALS, ALSO_SECRET].iter().any(is_named) && !is_switch(value.as_bytes()) {
            self.learn(|new| new.add(value.trim()));
        }
        if let Some(password) = password_in_url(value) {
            self.0.add(password);
            self.0
                .add(&percent_decode_str(password).decode_utf8_lossy());
        }
    }

    /// Their pieces count too, which finds a copy in XML's escapes and one field of a JSON secret.
    fn learn(&self, find: impl FnOnce(&Secrets)) {
        let new = Secrets::default();
        find(&new);
        self.0.absorb(new.with_pieces());
    }

    pub(super) fn hide(&self, text: &str) -> String {
        // A field sets off a short secret as quotes do.
        if self.0.has(text) {
            return HIDDEN.into();
        }
        let mut places = self.0.places(text);
        places.extend(header_values(text));
        hide(text, places)
    }
}

fn password_in_url(url: &str) -> Option<&str> {
    let authority = url.split_once("://")?.1.split('/').next()?;
    Some(authority.rsplit_once('@')?.0.split_once(':')?.1)
}

/// Where a logged request has the values of [`HEADERS`].
fn header_values(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    text.split_inclusive('\n').filter_map(move |line| {
        let start = end;
        end += line.len();
        let begins = |it: &&&str| {
            line.get(..it.len())
                .is_some_and(|x| x.eq_ignore_ascii_case(it))
        };
        let name = HEADERS.iter().find(begins)?;
        let value = line[name.len()..].trim_start_matches(' ');
        Some(end - value.len()..(start + line.trim_end().len()).max(end - value.len()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_known_by_their_names_and_found_in_each_form() {
        let variables = [
            ("ACME_TOKEN", "t0k/en \"1\""),
            ("ACME_USE_TOKEN", "true"),
            ("ACME_REGION", "north-1"),
            ("HTTPS_PROXY", "http://me:pr%40xy@127.0.0.1:1/"),
            ("GOOGLE_CREDENTIALS", r#"{"private_key": "MIIEvQIBADAN"}"#),
        ];
        let secrets = KnownSecrets::of(&Environment::new("/", variables));
        let headers = Value::object([("X-Api-Key", Value::from("long enough&then some"))]);
        let config = [("secret_key", Value::from("wJalr")), ("headers", headers)];
        secrets.note_credentials(&Value::object(config));
        for (text, shown) in [
            ("true in north-1", "true in north-1"),
            (r#"{"t":"t0k\/en \"1\""}"#, r#"{"t":"*"}"#),
            ("?t=t0k%2Fen+%221%22&u", "?t=*&u"),
            ("me pr@xy", "me *"),
            ("key MIIEvQIBADAN, wJalr", "key *, *"),
            ("<k>long enough&amp;then some</k>", "<k>*&amp;*</k>"),
            (
                "GET /\r\nAuthorization: Bearer x\r\nA: b",
                "GET /\r\nAuthorization: *\r\nA: b",
            ),
            (
                "failed authorization: no right",
                "failed authorization: no right",
            ),
        ] {
            assert_eq!(secrets.hide(text).replace(HIDDEN, "*"), shown);
        }
    }
}
