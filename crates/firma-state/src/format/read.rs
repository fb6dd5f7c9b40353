//! Reading a state, with the line of whatever is wrong.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Display;
use std::sync::Arc;

use firma_config::address::{
    AbsResource, ConfigResource, ModuleInstance, ProviderConfig, Resource, ResourceInstance,
};
use firma_environment::Saved;
use firma_value::json;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::{FileRecord, FormatError, ObjectRecord, OutputRecord, ResourceRecord, Status, VERSION};
use crate::{Attributes, JsonText, Output, ResourceState, State, StoredObject};

type Read<T> = Result<T, FormatError>;

/// What tells the formats apart.
#[derive(Deserialize)]
#[serde(expecting = "a JSON object")]
struct Header {
    version: Option<u64>,
    encrypted_data: Option<IgnoredAny>,
}

impl State {
    /// Reads the content of a state file. An empty file holds no state.
    pub fn parse(bytes: &[u8]) -> Read<Option<State>> {
        let text = str::from_utf8(bytes).map_err(|error| FormatError::Damaged {
            line: line_at(bytes, error.valid_up_to()),
            reason: "the text is not UTF-8".to_owned(),
        })?;
        let text = text.without_bom();
        if text.trim().is_empty() {
            return Ok(None);
        }
        let mut reader = Reader {
            text,
            dependency_lists: HashMap::new(),
            dependencies: HashMap::new(),
            providers: HashMap::new(),
        };
        reader.check_version()?;
        reader.state().map(Some)
    }
}

fn line_at(bytes: &[u8], offset: usize) -> usize {
    bytes
        .iter()
        .take(offset)
        .filter(|&&byte| byte == b'\n')
        .count()
        + 1
}

/// The resources among `names`, which are relative to `module`. The others name whole modules.
fn legacy_dependencies(names: &[String], module: &ModuleInstance) -> Arc<[ConfigResource]> {
    let instances = names
        .iter()
        .filter_map(|name| name.parse::<ResourceInstance>().ok());
    let resources = instances
        .filter(|it| it.module.is_root())
        .map(|it| ConfigResource {
            module: module.path(),
            resource: it.resource,
        });
    BTreeSet::from_iter(resources).into_iter().collect()
}

/// Every `part` below is a slice of `text`.
struct Reader<'a> {
    text: &'a str,
    /// Lists of dependencies by their text, so that the instances of a block share one.
    dependency_lists: HashMap<&'a str, Arc<[ConfigResource]>>,
    /// Each dependency by its text: along a chain, every list has all of the one before.
    dependencies: HashMap<&'a str, ConfigResource>,
    providers: HashMap<String, ProviderConfig>,
}

impl<'a> Reader<'a> {
    fn line_of(&self, part: &str) -> usize {
        let offset = part
            .as_ptr()
            .addr()
            .saturating_sub(self.text.as_ptr().addr());
        line_at(self.text.as_bytes(), offset)
    }

    fn damaged(&self, part: &str, reason: impl Display) -> FormatError {
        FormatError::Damaged {
            line: self.line_of(part),
            reason: reason.to_string(),
        }
    }

    fn parse<T: Deserialize<'a>>(&self, part: &'a str) -> Read<T> {
        serde_json::from_str(part).map_err(|error| {
            let place = format!(" at line {} column {}", error.line(), error.column());
            let reason = if error.is_eof() {
                "the file is cut short".to_owned()
            } else {
                error.to_string().trim_end_matches(&place).to_owned()
            };
            let line = self.line_of(part) + error.line().saturating_sub(1);
            FormatError::Damaged { line, reason }
        })
    }

    fn json_text(&self, raw: &RawValue) -> Read<JsonText> {
        JsonText::from_raw(raw).map_err(|error| self.damaged(raw.get(), error))
    }

    fn check_version(&self) -> Read<()> {
        let header: Header = self.parse(self.text)?;
        match header.version {
            _ if header.encrypted_data.is_some() => Err(FormatError::Encrypted),
            Some(VERSION) => Ok(()),
            Some(version @ ..VERSION) => Err(FormatError::Older(version)),
            Some(version) => Err(FormatError::Newer(version)),
            None => Err(self.damaged(self.text, "it has no \"version\", so it is not a state")),
        }
    }

    fn state(&mut self) -> Read<State> {
        let file: FileRecord<'_, &RawValue, &RawValue> = self.parse(self.text)?;
        let mut state = State {
            lineage: file.lineage.into_owned(),
            serial: file.serial,
            check_results: file
                .check_results
                .map(|raw| self.json_text(raw))
                .transpose()?,
            ..State::default()
        };
        for (name, raw) in file.outputs.unwrap_or_default() {
            let output = self.output(&name, raw.get())?;
            state.outputs.insert(name, output);
        }
        for raw in file.resources.unwrap_or_default() {
            self.add_resource(raw.get(), &mut state)?;
        }
        Ok(state)
    }

    fn output(&self, name: &str, part: &'a str) -> Read<Output> {
        let record: OutputRecord<'_, &RawValue> = self.parse(part)?;
        json::decode_type(record.ty.get())
            .and_then(|ty| json::decode(record.value.get(), &ty))
            .and_then(|value| Output::new(&value, record.sensitive))
            .map_err(|error| {
                // The path may hold the keys of a sensitive map.
                let reason = if record.sensitive {
                    error.message
                } else {
                    error.to_string()
                };
                self.damaged(part, format!("output {name:?}: {reason}"))
            })
    }

    /// A resource may be listed twice, as after a merge by hand, if no object is.
    fn add_resource(&mut self, part: &'a str, state: &mut State) -> Read<()> {
        let record: ResourceRecord<&RawValue> = self.parse(part)?;
        let module = match record.module.as_str() {
            "" => ModuleInstance::root(),
            text => text.parse().map_err(|error| self.damaged(part, error))?,
        };
        let resource = Resource::new(record.mode, record.type_name, record.name);
        let address = AbsResource { module, resource };
        let shared = record
            .provider
            .map(|text| self.provider(part, &text))
            .transpose()?;
        if let Some(provider) = &shared {
            let resource = state.resources.entry(address.clone());
            if resource
                .or_insert_with(|| ResourceState::new(provider).into())
                .provider
                != *provider
            {
                return Err(self.damaged(part, format!("{address} is listed with two providers")));
            }
        }
        let mut objects = record.instances.into_iter().flatten();
        objects.try_for_each(|raw| self.add_object(raw.get(), &address, shared.as_ref(), state))
    }

    fn provider(&mut self, part: &str, text: &str) -> Read<ProviderConfig> {
        if let Some(provider) = self.providers.get(text) {
            return Ok(provider.clone());
        }
        let provider: ProviderConfig = text.parse().map_err(|error| self.damaged(part, error))?;
        self.providers.insert(text.to_owned(), provider.clone());
        Ok(provider)
    }

    fn add_object(
        &mut self,
        part: &'a str,
        address: &AbsResource,
        shared: Option<&ProviderConfig>,
        state: &mut State,
    ) -> Read<()> {
        let mut record: ObjectRecord<'a> = self.parse(part)?;
        let (key, deposed) = (record.index_key.take(), record.deposed.take());
        let own = record
            .provider
            .take()
            .map(|text| self.provider(part, &text))
            .transpose()?;
        let Some(provider) = own.as_ref().or(shared) else {
            return Err(self.damaged(part, format!("{address} names no provider")));
        };
        let resource = state.resources.entry(address.clone());
        let resource = resource.or_insert_with(|| ResourceState::new(provider).into());
        let instance = Arc::make_mut(resource).entry(&key, provider);
        if instance.object(deposed.as_ref()).is_some() {
            let which = deposed
                .map(|key| format!(" (deposed object {key})"))
                .unwrap_or_default();
            let address = address.instance(key);
            return Err(self.damaged(part, format!("{address}{which} is listed twice")));
        }
        let object = Arc::new(self.object(record, &address.module)?);
        match deposed {
            Some(key) => instance.deposed.insert(key, object),
            None => instance.current.replace(object),
        };
        Ok(())
    }

    fn object(&mut self, record: ObjectRecord<'a>, module: &ModuleInstance) -> Read<StoredObject> {
        let attributes = match record.attributes {
            Some(raw) if raw.get().starts_with('{') => Attributes::Json(self.json_text(raw)?),
            Some(raw) => return Err(self.damaged(raw.get(), "the attributes are not an object")),
            // Terraform leaves out a flat map that is empty.
            None => Attributes::Flatmap(record.attributes_flat.unwrap_or_default().into_owned()),
        };
        let dependencies = match (record.dependencies, &record.depends_on) {
            (None, Some(names)) => legacy_dependencies(names, module),
            (raw, _) => self.dependencies(raw.map_or("[]", RawValue::get))?,
        };
        Ok(StoredObject {
            schema_version: record.schema_version,
            attributes,
            sensitive_paths: record.sensitive_attributes.unwrap_or_default().into_owned(),
            identity_schema_version: record.identity_schema_version,
            identity: record.identity.map(|raw| self.json_text(raw)).transpose()?,
            private: record.private,
            dependencies,
            tainted: record.status == Some(Status::Tainted),
            create_before_destroy: record.create_before_destroy,
            skip_destroy: record.skip_destroy,
        })
    }

    fn dependencies(&mut self, part: &'a str) -> Read<Arc<[ConfigResource]>> {
        if let Some(list) = self.dependency_lists.get(part) {
            return Ok(list.clone());
        }
        let names: Vec<&RawValue> = self.parse(part)?;
        let all = names.iter().map(|name| self.dependency(name.get()));
        let mut list = all.collect::<Read<Vec<_>>>()?;
        list.sort();
        list.dedup();
        let list: Arc<[_]> = list.into();
        self.dependency_lists.insert(part, list.clone());
        Ok(list)
    }

    fn dependency(&mut self, part: &'a str) -> Read<ConfigResource> {
        if let Some(known) = self.dependencies.get(part) {
            return Ok(known.clone());
        }
        // Old states name module instances, where only the module counts.
        let address = self.parse::<AbsResource>(part)?.config();
        self.dependencies.insert(part, address.clone());
        Ok(address)
    }
}
