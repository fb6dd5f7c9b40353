//! Finding an object among the members of a listing that are new since the look before its create.

use std::sync::Arc;
use std::time::Duration;

use firma_config::address::Mode;
use firma_provider::{Complaint, IdSource, ListRequest, Provider, ReadDataRequest};
use firma_value::{Value, json};

use super::leads::{Lead, Trust, Way, in_place};
use super::probe::{Miss, Probe};
use super::{Search, Setback, Sighting};
use crate::call::Call;
use crate::intended::Intended;
use crate::recipe::{Listing, Template};
use crate::values::id::id_of;
use crate::values::likeness::is_zero;
use crate::values::parts::{part_at, text_at};

/// Each create's intent holds a checksum of every member.
const MOST_MEMBERS: usize = 2000;
/// Each new member costs a read and a plan in every round.
const MOST_NEWCOMERS: usize = 64;
/// For how long one listing is the look before all creates that it could find.
const SHARED_FOR: Duration = Duration::from_secs(10);

/// A listing, with its arguments filled in.
#[derive(Clone)]
pub(super) struct List {
    /// With none, it is the provider's `ListResource`.
    pub(super) data_source: Option<String>,
    config: Value,
    members: Option<Vec<String>>,
    id: Option<Template>,
    pub(super) is_complete: bool,
    attached_by: Vec<String>,
}

impl List {
    /// The first that the type's recipes allow for this object.
    pub(super) fn by_recipe(call: &Call, intended: &Intended) -> Option<Self> {
        let mut listings = call.recipes.ids.iter().flat_map(|it| &it.listing);
        listings.find_map(|it| Self::new(call, it, &intended.object.value))
    }

    /// The provider's own, of which nothing is known.
    pub(super) fn by_provider(call: &Call, intended: &Intended) -> Option<Self> {
        let listing = Listing {
            list_resource: true,
            ..Listing::default()
        };
        Self::new(call, &listing, &intended.object.value)
    }

    fn new(call: &Call, listing: &Listing, planned: &Value) -> Option<Self> {
        let name = listing.type_name.as_deref().unwrap_or(call.type_name);
        let schema = match listing.list_resource {
            true => call.schemas.resource(Mode::List, call.type_name).ok()?,
            false => call.schemas.resource(Mode::Data, name).ok()?,
        };
        let members = listing.members.as_ref();
        Some(Self {
            data_source: (!listing.list_resource).then(|| name.into()),
            config: in_place(call, &schema.block, &listing.arguments, planned)?,
            members: members.map(|it| it.split('.').map(String::from).collect()),
            id: listing.id.clone(),
            is_complete: listing.complete,
            attached_by: listing.attached_by.clone(),
        })
    }

    /// The same for all listings that have the same members.
    pub(super) fn question(&self) -> String {
        let config = json::encode_plain(&self.config).unwrap_or_default();
        let name = self.data_source.as_deref().unwrap_or_default();
        format!("list {name} {config}")
    }

    fn is_attached(&self, object: &Value) -> bool {
        let mut parts = self.attached_by.iter().filter_map(|it| object.get(it));
        parts.any(|it| !is_zero(it))
    }

    /// The checksums of what is there before a create.
    pub(super) async fn before(&self, probe: Probe<'_>) -> Result<Arc<[u32]>, Miss> {
        let (call, shared) = (probe.call, probe.call.shared);
        let list = async {
            match self.members(probe).await {
                Ok(members) => Ok(Some(members.iter().map(Way::checksum).collect())),
                Err(Miss::TooSlow) => Err(Miss::TooSlow),
                // It would fail for the other creates too.
                Err(Miss::Absent | Miss::Failed(_)) => Ok(None),
            }
        };
        // A member's id may be made of the resource's own arguments too.
        let own = (self.id.iter()).flat_map(Template::attributes);
        let own = own.filter_map(|path| text_at(&probe.intended.object.value, &path[1..]));
        let question = self.question() + &Vec::from_iter(own).join(" ");
        let listed = (shared.listings).get(call.operation, &question, SHARED_FOR, list);
        let mut listed: Vec<u32> = listed.await?.ok_or(Miss::Absent)?;
        let companions = shared
            .companions
            .of(&probe.intended.config, &shared.journal);
        listed.extend(companions.iter().map(|id| checksum_of(id)));
        listed.sort_unstable();
        listed.dedup();
        Ok(listed.into())
    }

    /// The way to each member. A list that cannot be read to its end fails.
    async fn members(&self, probe: Probe<'_>) -> Result<Vec<Way>, Miss> {
        let (call, config) = (probe.call, &self.config);
        let members = match &self.data_source {
            None => {
                let request = ListRequest {
                    type_name: call.type_name,
                    config,
                    limit: MOST_MEMBERS + 1,
                    with_objects: false,
                };
                let list = async |provider: &dyn Provider| provider.list(request).await;
                let found = probe.ask(false, list).await?.whole();
                let partial = Complaint::error("The provider has listed only some objects", "");
                let found = found.ok_or(Miss::Failed(partial.into()))?.into_iter();
                found.map(|it| Way::Identity(it.identity)).collect()
            }
            Some(type_name) => {
                let request = ReadDataRequest { type_name, config };
                let read = async |it: &dyn Provider| it.read_data(call.operation, request).await;
                match probe.ask(false, read).await {
                    Ok(data) => self.ids(&data, &probe.intended.object.value)?,
                    Err(miss) if probe.finds_nothing(&miss) => Vec::new(),
                    Err(miss) => return Err(miss),
                }
            }
        };
        (members.len() <= MOST_MEMBERS)
            .then_some(members)
            .ok_or(Miss::TooSlow)
    }

    fn ids(&self, data: &Value, planned: &Value) -> Result<Vec<Way>, Miss> {
        let unreadable = || Miss::Failed(Default::default());
        let members = match &self.members {
            Some(path) => part_at(data, path).ok_or_else(unreadable)?.children(),
            None => std::slice::from_ref(data),
        };
        let id = |member: &Value| match &self.id {
            Some(template) => template.render(|path| match path[0].as_str() {
                "self" => text_at(planned, &path[1..]),
                _ => text_at(member, &path[1..]),
            }),
            None => member.as_str().or(id_of(member)).map(String::from),
        };
        let ids = members.iter().map(|it| id(it).map(Way::Id));
        ids.collect::<Option<_>>().ok_or_else(unreadable)
    }
}

fn checksum_of(id: &str) -> u32 {
    Way::Id(id.into()).checksum()
}

impl Search<'_> {
    /// Takes the new member that matches the configuration, if it is clear which that is.
    pub(super) async fn follow_listing(
        &mut self,
        list: &List,
        before: &[u32],
    ) -> Result<Sighting, Setback> {
        let is_old = |checksum| before.binary_search(&checksum).is_ok();
        // A member that was seen once may be missing from a stale listing.
        for way in list.members(self.bounded_probe(Trust::Ours)).await? {
            if !is_old(way.checksum()) {
                self.newcomers.entry(way.checksum()).or_insert(way);
            }
        }
        let mut newcomers = Vec::from_iter(self.newcomers.values().cloned());
        newcomers.retain(|way| !matches!(way, Way::Id(id) if self.is_ruled_out(id)));
        if newcomers.len() > MOST_NEWCOMERS {
            return Err(Setback::Several);
        }
        let (mut alike, mut unclear) = (Vec::new(), Vec::new());
        for way in newcomers {
            let lead = Lead::new(way, IdSource::Listing, Trust::Likely);
            let (seed, object) = match self.find(&lead).await {
                Ok(found) => found,
                Err(_) => {
                    unclear.push((lead.way, Setback::Unreadable));
                    continue;
                }
            };
            let id = id_of(&object.value).unwrap_or_default().to_owned();
            let is_foreign =
                list.is_attached(&object.value) && !list.is_attached(&self.intended.config);
            if is_foreign || is_old(checksum_of(&id)) {
                continue;
            }
            match self
                .check_likeness(Trust::Likely, &object, lead.source)
                .await
            {
                Ok(_) => alike.push((id, lead, seed, object)),
                Err(setback) => unclear.push((Way::Id(id), setback)),
            }
        }
        // Other searches have gone on meanwhile.
        alike.retain(|(id, ..)| !self.is_ruled_out(id));
        if alike.len() > 1
            && alike.len()
                > self
                    .open_twins()
                    .iter()
                    .filter(|(_, it)| it.bars_create() && it.findings.id.is_none())
                    .count()
        {
            return Err(Setback::Several);
        }
        for (id, lead, seed, object) in alike {
            match self.examine(&lead, seed, object).await {
                Ok(sighting) => return Ok(sighting),
                Err(Setback::MadeAtAnotherTime) => {}
                Err(setback) => unclear.push((Way::Id(id), setback)),
            }
        }
        unclear.retain(|(way, _)| !matches!(way, Way::Id(id) if self.is_ruled_out(id)));
        Err(unclear.pop().map_or(Setback::NothingNew, |(_, it)| it))
    }

    /// Whether the object with this id is another instance's, or one that we have deleted.
    fn is_ruled_out(&self, id: &str) -> bool {
        self.check_unheld(id).is_err() || self.is_retired(id)
    }
}
