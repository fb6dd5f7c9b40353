//! One line of a provider's log, with its level as Terraform reads it.

use firma_value::HIDDEN;
use log::Level;
use serde_json::{Map, Value as Json};

use super::secrets::KnownSecrets;

pub(super) struct Entry {
    pub(super) level: Level,
    time: jiff::Timestamp,
    /// With `@message` and `@module`.
    fields: Map<String, Json>,
}

impl Entry {
    /// A line that names no module gets `module`.
    pub(super) fn parse(line: &str, module: &str) -> Self {
        Self::structured(line, module).unwrap_or_else(|| {
            let named = line.strip_prefix('[').and_then(|it| it.split_once(']'));
            let level = named.and_then(|(word, _)| word.parse().ok());
            Self::plain(level.unwrap_or(Level::Debug), line, module)
        })
    }

    pub(super) fn plain(level: Level, line: &str, module: &str) -> Self {
        let fields = Map::from_iter([("@message".into(), line.into())]);
        Self::new(level, fields, module)
    }

    fn structured(line: &str, module: &str) -> Option<Self> {
        let mut fields: Map<_, _> = serde_json::from_str(line).ok()?;
        let level = fields.remove("@level")?.as_str()?.parse().ok()?;
        fields.remove("@timestamp");
        Some(Self::new(level, fields, module))
    }

    fn new(level: Level, mut fields: Map<String, Json>, module: &str) -> Self {
        fields.entry("@module").or_insert_with(|| module.into());
        let time = jiff::Timestamp::now();
        Self {
            level,
            time,
            fields,
        }
    }

    pub(super) fn module(&self) -> &str {
        let module = self.fields.get("@module").and_then(Json::as_str);
        module.unwrap_or_default()
    }

    /// As a JSON object. Each text in it is searched by itself, so that the whole stays JSON.
    pub(super) fn without(self, secrets: &KnownSecrets) -> String {
        let mut fields = hide_in_fields(self.fields, secrets);
        fields.insert("@level".into(), self.level.as_str().to_lowercase().into());
        fields.insert("@timestamp".into(), format!("{:.3}", self.time).into());
        Json::Object(fields).to_string()
    }
}

fn hide_in_fields(fields: Map<String, Json>, secrets: &KnownSecrets) -> Map<String, Json> {
    let hidden = |(key, value): (String, Json)| match key.as_str() {
        "@module" | "@caller" => (key, value),
        "@message" => (key, hide_in(value, secrets)),
        name if name.to_ascii_lowercase().ends_with("authorization") => (key, HIDDEN.into()),
        name => (secrets.hide(name), hide_in(value, secrets)),
    };
    fields.into_iter().map(hidden).collect()
}

fn hide_in(value: Json, secrets: &KnownSecrets) -> Json {
    match value {
        Json::String(text) => secrets.hide(&text).into(),
        Json::Number(it) if secrets.hide(&it.to_string()).contains(HIDDEN) => HIDDEN.into(),
        Json::Array(items) => items.into_iter().map(|it| hide_in(it, secrets)).collect(),
        Json::Object(fields) => hide_in_fields(fields, secrets).into(),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use firma_environment::Environment;
    use firma_value::Value;
    use serde_json::json;

    use super::*;

    #[test]
    fn levels_are_those_that_terraform_gives() {
        for (line, level) in [
            ("plain", Level::Debug),
            ("[INFO] prefixed", Level::Info),
            ("2020/01/01 10:00:00 [ERROR] dated", Level::Debug),
            (r#"{"@level":"warn","@message":"m"}"#, Level::Warn),
            (r#"{"x":"no level"}"#, Level::Debug),
        ] {
            assert_eq!(Entry::parse(line, "p").level, level, "{line}");
        }
    }

    #[test]
    fn secrets_leave_every_part_of_an_entry_and_it_stays_json() {
        let secrets = KnownSecrets::of(&Environment::default());
        for secret in ["hun\"ter2", "123456", "ab"] {
            secrets.note_all(&Value::from(secret));
        }
        let line = json!({
            "@level": "info", "@message": "got {\"p\":\"hun\\\"ter2\"}", "pin": 123456, "n": 7,
            "deep": { "hun\"ter2": ["ab", "cab"] }, "http.request.header.authorization": "Basic x",
        });
        let shown = Entry::parse(&line.to_string(), "p").without(&secrets);
        let mut shown: Json = serde_json::from_str(&shown.replace(HIDDEN, "*")).unwrap();
        assert!(shown["@timestamp"].take().is_string());
        let expected = json!({
            "@level": "info", "@message": "got {\"p\":\"*\"}", "pin": "*", "n": 7,
            "deep": { "*": ["*", "cab"] }, "http.request.header.authorization": "*",
            "@module": "p", "@timestamp": null,
        });
        assert_eq!(shown, expected);
    }
}
