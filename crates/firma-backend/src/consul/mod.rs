//! The backend `consul`. An item is the value of a key, or else that value lists its chunks.

mod agent;
mod lock;

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use firma_http::redact;
use firma_state::LockInfo;
use firma_value::Type;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::agent::{Agent, Entry, Verdict};
use self::lock::{Kept, Lock};
use crate::arguments::{Arguments, wrong};
use crate::backend::Holder;
use crate::digest::{base64, md5};
use crate::kind::{Kind, block, optional, required};
use crate::remote::{Attempt, Item, Service, Slot, Stored};
use crate::{DEFAULT_WORKSPACE, gzip};

pub(crate) const KIND: Kind = Kind {
    name: "consul",
    schema: || {
        let strings = "access_token address scheme datacenter http_auth ca_file cert_file key_file";
        block([
            required("path"),
            optional(Type::String, strings),
            optional(Type::Bool, "gzip lock"),
        ])
    },
    names_state: "path",
    of_opentofu: &[],
    prepare: |arguments, _| Ok(Holder::Remote(Arc::new(Consul::new(arguments)?))),
};

/// What a server takes in one request, unless it has been set up to take less.
const USUAL_LIMIT: usize = 512 << 10;
const LEAST_LIMIT: usize = 16 << 10;

struct Consul {
    agent: Arc<Agent>,
    path: String,
    compresses: bool,
    has_lock: bool,
}

/// The value of an item that is too large for one key.
#[derive(Serialize, Deserialize)]
struct Manifest {
    /// The MD5 of the item before it was compressed.
    #[serde(rename = "current-hash")]
    hash: String,
    chunks: Vec<String>,
}

impl Consul {
    fn new(arguments: Arguments<'_>) -> io::Result<Self> {
        let path = arguments.required("path")?;
        // A read would be redirected to another key than a transaction writes.
        if path.starts_with('/') || path.contains("//") {
            return Err(wrong(
                "path must not start with a slash, or have two in a row",
            ));
        }
        Ok(Self {
            agent: Arc::new(Agent::new(arguments)?),
            path,
            compresses: arguments.is_on("gzip"),
            has_lock: arguments.switch("lock") != Some(false),
        })
    }

    fn key(&self, workspace: &str, item: Item) -> String {
        let state = match workspace {
            DEFAULT_WORKSPACE => self.path.clone(),
            _ => format!("{}-env:{workspace}", self.path),
        };
        match item {
            Item::State => state,
            // Terraform takes a key for a workspace only if no slash follows the name.
            Item::Journal(_) => format!("{}/{}", folder(&state), item.suffix()),
        }
    }

    fn show(&self, workspace: &str, item: Item) -> String {
        redact(&self.agent.url("kv/", &[])) + &self.key(workspace, item)
    }
}

fn folder(key: &str) -> &str {
    key.trim_end_matches('/')
}

/// What the keys of an item's chunks start with.
fn tree(key: &str, hash: &str) -> String {
    format!("{}/tfstate.{hash}/", folder(key))
}

fn manifest(entry: &Entry) -> Option<Manifest> {
    serde_json::from_slice(&entry.value).ok()
}

fn unpack(payload: Vec<u8>) -> io::Result<Vec<u8>> {
    match payload.first() {
        Some(0x1f) => gzip::unpack(&payload),
        _ => Ok(payload),
    }
}

impl Service for Consul {
    fn reads_at_once(&self) -> bool {
        true
    }

    fn has_lock(&self) -> bool {
        self.has_lock
    }

    fn workspaces(&self) -> io::Result<Vec<String>> {
        let prefix = self.key("", Item::State);
        let keys = (self.agent).read(&prefix, &[("keys", ""), ("separator", "/")])?;
        let names = (keys.iter()).filter_map(|it| it.as_str()?.strip_prefix(&prefix));
        Ok(names
            .filter(|it| !it.contains('/'))
            .map(String::from)
            .collect())
    }

    fn location(&self, workspace: &str) -> String {
        self.show(workspace, Item::State)
    }

    fn journal_location(&self, workspace: &str) -> Option<String> {
        Some(self.show(workspace, Item::LOG))
    }

    fn identity(&self, workspace: &str) -> String {
        let url = self.agent.url("", &[]);
        self.location(workspace) + "?" + url.query().unwrap_or_default()
    }

    fn slot(self: Arc<Self>, workspace: &str) -> Box<dyn Slot> {
        let key = self.key(workspace, Item::State);
        Box::new(ConsulSlot {
            lock: Lock::new(self.agent.clone(), folder(&key)),
            kept: None,
            workspace: workspace.into(),
            seen: BTreeMap::new(),
            limit: USUAL_LIMIT,
            consul: self,
        })
    }
}

struct ConsulSlot {
    consul: Arc<Consul>,
    workspace: String,
    lock: Lock,
    kept: Option<Kept>,
    /// Each item's index when it was last read or written, and the hash of its chunks, if any.
    seen: BTreeMap<Item, (Option<u64>, Option<String>)>,
    limit: usize,
}

impl ConsulSlot {
    fn key(&self, item: Item) -> String {
        self.consul.key(&self.workspace, item)
    }

    fn hash(&self, item: Item) -> Option<&str> {
        self.seen.get(&item)?.1.as_deref()
    }

    /// Reads an item's own key.
    fn head(&mut self, item: Item) -> io::Result<Option<(Entry, Option<Manifest>)>> {
        let entry = self.consul.agent.entry(&self.key(item))?;
        let manifest = entry.as_ref().and_then(manifest);
        let hash = manifest.as_ref().map(|it| it.hash.clone());
        self.seen
            .insert(item, (entry.as_ref().map(|it| it.index), hash));
        Ok(entry.map(|entry| (entry, manifest)))
    }

    /// `None` if a chunk is missing.
    fn join(&self, manifest: &Manifest) -> io::Result<Option<Vec<u8>>> {
        let Some((tree, _)) = manifest.chunks.first().and_then(|it| it.rsplit_once('/')) else {
            return Ok(None);
        };
        let entries = self.consul.agent.entries(&format!("{tree}/"))?;
        let chunk = |key: &String| Some(&*entries.iter().find(|it| it.key == *key)?.value);
        let Some(chunks) = manifest
            .chunks
            .iter()
            .map(chunk)
            .collect::<Option<Vec<_>>>()
        else {
            return Ok(None);
        };
        let bytes = unpack(chunks.concat())?;
        match hex::encode(md5(&bytes)) == manifest.hash {
            true => Ok(Some(bytes)),
            false => Err(wrong("its chunks do not have the hash that is recorded")),
        }
    }

    /// Does `operation`, and in the same step deletes the item's chunks, unless they have `hash`.
    fn replace(&mut self, item: Item, operation: Value, hash: Option<&str>) -> io::Result<Verdict> {
        let old = self.hash(item).filter(|it| Some(*it) != hash);
        let old = old.map(|it| json!({"Verb": "delete-tree", "Key": tree(&self.key(item), it)}));
        let verdict = (self.consul.agent).transact([operation].into_iter().chain(old).collect())?;
        if let Verdict::Done(index) = verdict {
            self.seen.insert(item, (index, hash.map(String::from)));
        }
        Ok(verdict)
    }

    /// Tries to store an item within the present limit.
    fn store(
        &mut self,
        item: Item,
        [bytes, payload]: [&[u8]; 2],
        over: u64,
    ) -> io::Result<Verdict> {
        let key = self.key(item);
        let swap = |value| json!({"Verb": "cas", "Key": key, "Index": over, "Value": value});
        // A transaction has the value in Base64, and the key twice.
        if payload.len() / 3 * 4 + key.len() * 2 + 512 < self.limit {
            return self.replace(item, swap(base64(payload)), None);
        }
        let hash = hex::encode(md5(bytes));
        // The chunks in use have these names, and another tool may have cut them differently.
        if self.hash(item) == Some(&hash) {
            return Ok(match self.head(item)? {
                Some((entry, _)) if entry.index == over => Verdict::Done(Some(over)),
                _ => Verdict::Refused,
            });
        }
        let (tree, mut chunks) = (tree(&key, &hash), Vec::new());
        for (at, chunk) in payload.chunks(self.limit).enumerate() {
            chunks.push(format!("{tree}{at}"));
            if !self.consul.agent.set(&chunks[at], chunk)? {
                return Ok(Verdict::TooLarge);
            }
        }
        let manifest = Manifest { hash, chunks };
        let value = base64(&serde_json::to_vec(&manifest)?);
        let verdict = self.replace(item, swap(value), Some(&manifest.hash))?;
        // A write that is repeated, because its answer was lost, is refused too.
        if matches!(verdict, Verdict::Refused)
            && (self.head(item)?.and_then(|(_, it)| it)).is_none_or(|it| it.hash != manifest.hash)
        {
            (self.consul.agent).transact(vec![json!({"Verb": "delete-tree", "Key": tree})])?;
        }
        Ok(verdict)
    }
}

impl Slot for ConsulSlot {
    fn get(&mut self, item: Item) -> io::Result<Option<Stored>> {
        let mut incomplete = None;
        // Chunks vanish under a reader when another run writes.
        while let Some((entry, manifest)) = self.head(item)? {
            let bytes = match manifest {
                Some(manifest) => self.join(&manifest)?,
                None => Some(unpack(entry.value)?),
            };
            if let Some(bytes) = bytes {
                let version = entry.index.to_string();
                return Ok(Some(Stored { bytes, version }));
            }
            if incomplete.replace(entry.index) == Some(entry.index) {
                return Err(wrong("one of its chunks is missing, or may not be read"));
            }
        }
        Ok(None)
    }

    fn put(&mut self, item: Item, bytes: &[u8], over: Option<&str>) -> io::Result<Option<String>> {
        // A journal may hold any bytes, which must pass neither for gzip nor for a manifest.
        let packs = self.consul.compresses || item != Item::State;
        let packed = packs.then(|| gzip::pack(bytes)).transpose()?;
        let over = over.map_or(Ok(0), str::parse).map_err(io::Error::other)?;
        // Another slot may have read it.
        if over != 0
            && self
                .seen
                .get(&item)
                .is_none_or(|(index, _)| *index != Some(over))
        {
            self.head(item)?;
        }
        loop {
            match self.store(item, [bytes, packed.as_deref().unwrap_or(bytes)], over)? {
                Verdict::Done(Some(index)) => return Ok(Some(index.to_string())),
                Verdict::Done(None) => return Err(wrong("the server's answer has no index")),
                Verdict::Refused => return Ok(None),
                Verdict::TooLarge if self.limit > LEAST_LIMIT => self.limit /= 2,
                Verdict::TooLarge => return Err(wrong("the server takes no value of 16 KiB")),
            }
        }
    }

    fn delete(&mut self, item: Item) -> io::Result<()> {
        // A journal has just been read.
        if item == Item::State {
            self.head(item)?;
        }
        match self.replace(item, json!({"Verb": "delete", "Key": self.key(item)}), None)? {
            Verdict::Done(_) => Ok(()),
            _ => Err(wrong("the server refuses to delete it")),
        }
    }

    fn lock(&mut self, info: &LockInfo) -> io::Result<Attempt> {
        let attempt;
        (attempt, self.kept) = self.lock.take(info)?;
        Ok(attempt)
    }

    fn unlock(&mut self, holder: &LockInfo) -> io::Result<bool> {
        self.lock.release(&holder.id, self.kept.take())
    }
}
