//! Following one lead to an object, and checking that the read which found it means something.

use std::cell::Cell;
use std::time::Duration;

use firma_provider::{
    Complaints, IdSource, ImportKey, ImportRequest, Object, Provider, ReadDataRequest, Reply,
};
use firma_value::Value;
use tokio::time::timeout;

use super::leads::{Lead, PLACEHOLDER, Trust, Way};
use crate::answer::wording::Wording;
use crate::call::Call;
use crate::intended::Intended;
use crate::recipe::{ErrorKind, Template};
use crate::values::id::{ID, id_of};
use crate::values::likeness::is_zero;
use crate::values::parts::text_at;

/// How many reads, half with a wrong id, must come out as if the id mattered. Reads that are stale
/// by chance do that less than once in a million times.
const DECOY_READS: u32 = 20;

/// Why a lead gave no object.
pub(super) enum Miss {
    /// The provider says that there is none.
    Absent,
    Failed(Complaints),
    /// No answer came within the probe's limit.
    TooSlow,
}

/// Asks a provider about one intended object.
#[derive(Clone, Copy)]
pub(crate) struct Probe<'a> {
    pub(super) call: &'a Call<'a>,
    pub(super) intended: &'a Intended,
    /// Whether the provider's own process may be dead.
    pub(super) spare_only: bool,
    /// How long the provider may take over each call. Only for calls whose failure proves nothing.
    pub(super) limit: Option<Duration>,
}

impl Probe<'_> {
    /// Makes a call that writes nothing, away from the run's writes if it may crash the provider.
    pub(super) async fn ask<T>(
        &self,
        is_risky: bool,
        call: impl AsyncFn(&dyn Provider) -> Reply<T>,
    ) -> Result<T, Miss> {
        let is_late = Cell::new(false);
        let call = async |provider: &dyn Provider| {
            let Some(limit) = self.limit else {
                return call(provider).await;
            };
            let reply = timeout(limit, call(provider)).await;
            is_late.set(reply.is_err());
            reply.unwrap_or_else(|_| Reply::failed(Complaints::default()))
        };
        let reply = match is_risky || self.spare_only {
            true => self.call.spare.ask(call).await,
            false => call(self.call.provider).await,
        };
        reply.value.ok_or(match is_late.get() {
            true => Miss::TooSlow,
            false => Miss::Failed(reply.complaints),
        })
    }

    pub(super) async fn read(&self, is_risky: bool, seed: &Object) -> Result<Object, Miss> {
        let object = self
            .ask(is_risky, async |provider| {
                self.call.read(provider, seed).await
            })
            .await?;
        match object.value.is_null() {
            true => Err(Miss::Absent),
            false => Ok(self.call.normalize(object)),
        }
    }

    /// Whether the provider says that `object` is not there.
    pub(crate) async fn misses(&self, object: &Object) -> bool {
        matches!(self.read(false, object).await, Err(Miss::Absent))
    }

    /// Whether a call that gave no object has said that there is none.
    pub(super) fn finds_nothing(&self, miss: &Miss) -> bool {
        let objects = [&self.intended.object.value];
        match miss {
            Miss::Absent => true,
            Miss::Failed(errors) => {
                (Wording::of(self.call, errors, &objects).all(ErrorKind::Absent)).is_some()
            }
            Miss::TooSlow => false,
        }
    }

    /// Whether a read finds `object` under a wrong id too.
    pub(crate) async fn ignores_id(&self, object: &Object) -> bool {
        let Some(id) = id_of(&object.value) else {
            return false;
        };
        self.read(true, &with_id(object, &garble(id))).await.is_ok()
    }

    /// The planned object with what the lead tells of its key: the start of a read.
    pub(super) async fn seed(&self, lead: &Lead, is_risky: bool) -> Result<Object, Miss> {
        match &lead.way {
            Way::AsPlanned => Ok(self.intended.object.clone()),
            Way::Id(id) => Ok(with_id(&self.intended.object, id)),
            Way::Import(id) => self.import(is_risky, ImportKey::Id(id)).await,
            Way::Identity(identity) => self.import(is_risky, ImportKey::Identity(identity)).await,
            Way::DataSource {
                type_name,
                config,
                id,
            } => {
                let request = ReadDataRequest { type_name, config };
                let operation = self.call.operation;
                let read =
                    async |provider: &dyn Provider| provider.read_data(operation, request).await;
                let ask = self.ask(is_risky, read);
                let data = match config.children().iter().all(is_zero) {
                    true => {
                        let known = &self.call.shared.surroundings;
                        known.get(operation, type_name, Duration::MAX, ask).await?
                    }
                    false => ask.await?,
                };
                self.seed_from_data(&data, id.as_ref()).ok_or(Miss::Absent)
            }
            // Only its members lead to objects.
            Way::Listing(_) => Err(Miss::Failed(Complaints::default())),
        }
    }

    /// An import can lose arguments while reads lag, so only its key is used.
    pub(super) async fn import(&self, is_risky: bool, key: ImportKey<'_>) -> Result<Object, Miss> {
        let type_name = self.call.type_name;
        let request = ImportRequest { type_name, key };
        let imported = self
            .ask(is_risky, async |provider| provider.import(request).await)
            .await?;
        let mut objects = imported.into_iter().filter(|i| i.type_name == type_name);
        let object = objects
            .next()
            .filter(|i| !i.object.value.is_null())
            .ok_or(Miss::Absent)?
            .object;
        let mut seed = self.with_computed_from(&object.value);
        seed.identity = object.identity.or(seed.identity).filter(is_complete);
        Ok(seed)
    }

    fn seed_from_data(&self, data: &Value, id: Option<&Template>) -> Option<Object> {
        let Some(template) = id else {
            return (!data.is_null()).then(|| self.with_computed_from(data));
        };
        let id = template.render(|path| match path.split_first() {
            Some((first, rest)) if first == "self" => text_at(&self.intended.object.value, rest),
            _ => text_at(data, path),
        })?;
        Some(with_id(&self.intended.object, &id))
    }

    /// The planned object, with the primitives that were left to the provider taken from `donor`.
    fn with_computed_from(&self, donor: &Value) -> Object {
        let mut seed = self.intended.object.clone();
        for (name, attribute) in self.call.block().attributes() {
            let is_open = attribute.computed && seed.value.get(name).is_some_and(Value::is_null);
            let given = donor
                .get(name)
                .filter(|v| v.is_known() && *v.ty() == attribute.ty);
            if let Some(value) = given.filter(|v| is_open && v.ty().is_primitive() && !is_zero(v)) {
                seed.value = seed
                    .value
                    .with_attribute(name, value.clone())
                    .unwrap_or(seed.value);
            }
        }
        seed
    }

    /// Whether a read finds the object only with this id. `Err` if reads are too unsteady to tell.
    pub(super) async fn read_needs_id(&self, seed: &Object, id: &str) -> Result<bool, Miss> {
        let decoy = with_id(seed, &garble(id));
        for number in 0..DECOY_READS {
            // This order has no period, so replicas that answer in turn cannot imitate it.
            if number.count_ones() % 2 == 1 {
                self.read(true, seed).await?;
            } else if self.read(true, &decoy).await.is_ok() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether a read also "finds" an object that cannot exist, as a read that never asks does.
    pub(super) async fn read_finds_anything(&self, seed: &Object) -> bool {
        let value = seed.value.transform(&mut |_, part| match part.as_str() {
            Some(text) => Value::string(garble(text)),
            None => part,
        });
        let decoy = Object {
            value,
            private: seed.private.clone(),
            identity: None,
        };
        self.read(true, &decoy).await.is_ok()
    }
}

/// Whether the lead gives the provider an id that may be malformed.
pub(super) fn is_risky(lead: &Lead) -> bool {
    lead.trust == Trust::Guess || lead.source == IdSource::User
}

pub(super) fn has_placeholder(seed: &Object) -> bool {
    id_of(&seed.value) == Some(PLACEHOLDER)
}

/// `object` with null for these attributes.
pub(super) fn without(object: &Object, names: &[&str]) -> Object {
    let mut object = object.clone();
    for name in names {
        let null = (object.value.get(name)).map(|it| Value::null(it.ty().clone()));
        let blanked = null.and_then(|null| object.value.with_attribute(name, null));
        object.value = blanked.unwrap_or(object.value);
    }
    object
}

fn with_id(object: &Object, id: &str) -> Object {
    let mut object = object.clone();
    object.value = object
        .value
        .with_attribute(ID, Value::string(id))
        .unwrap_or(object.value);
    object.identity = object.identity.filter(is_complete);
    object
}

/// A read fills in what an identity lacks, and the SDKs refuse that as a change.
fn is_complete(identity: &Value) -> bool {
    !identity.children().iter().any(Value::is_null)
}

/// A text of the same form that names something else: its last letters and digits are changed,
/// each within its class.
fn garble(text: &str) -> String {
    const CLASSES: [(u8, u8); 5] = [
        (b'0', b'9'),
        (b'a', b'f'),
        (b'g', b'z'),
        (b'A', b'F'),
        (b'G', b'Z'),
    ];
    let mut chars: Vec<char> = text.chars().collect();
    for c in chars
        .iter_mut()
        .rev()
        .filter(|c| c.is_ascii_alphanumeric())
        .take(6)
    {
        let byte = *c as u8;
        if let Some((first, last)) = CLASSES
            .iter()
            .find(|(first, last)| (first..=last).contains(&&byte))
        {
            *c = char::from(first + (byte - first + 5) % (last - first + 1));
        }
    }
    let garbled = String::from_iter(chars);
    if garbled == text && !text.is_empty() {
        garbled + "0"
    } else {
        garbled
    }
}
