//! One item in secrets. It is compressed, and its first mebibyte is in the *head*.
//!
//! Terraform keeps the rest of a state in *parts* with fixed names, which it overwrites one by one,
//! so a kill can leave a mix of two states. firma first puts the rest into *pieces* with new names,
//! and then replaces the head, which names them. That one write decides. A state's pieces are then
//! copied to Terraform's parts and deleted, while a journal's stay.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use serde_json::{Value, json};

use super::cluster::{Cluster, SECRETS, annotation, label, name, version};
use super::{IS_STATE, Labels, SUFFIX, WORKSPACE, selector};
use crate::arguments::wrong;
use crate::digest::{base64, from_base64, sha256};
use crate::gzip;
use crate::remote::{Item, Stored};

/// The most that a secret holds.
const CHUNK: usize = 1 << 20;
const DATA: &str = "tfstate";
/// The label of what Terraform must not take for a state, in place of [`IS_STATE`].
const OWN: &str = "firma";
/// An annotation: the tag in the names of the head's pieces, or [`EMPTY`].
const TAG: &str = "firma/pieces";
const EMPTY: &str = "empty";
/// An annotation of a piece: the version of the head that its writer meant to replace.
const OVER: &str = "firma/over";
const TRIES: usize = 4;

pub(super) struct Secrets {
    cluster: Arc<Cluster>,
    item: Item,
    name: String,
    /// Those of the state.
    labels: Labels,
    /// The head as it was last read or written, without its chunk.
    head: Value,
    /// Whether that chunk was full, so that more secrets may follow.
    was_full: bool,
}

/// The secrets of a workspace at one moment, by name.
type Listing = BTreeMap<String, Value>;

struct Joined {
    bytes: Vec<u8>,
    /// What follows the head, if it was found in pieces.
    pieces: Option<Vec<Vec<u8>>>,
}

fn chunk(secret: &Value) -> io::Result<Vec<u8>> {
    from_base64(secret["data"][DATA].as_str().unwrap_or_default())
}

/// The secrets whose names are `stem` and a number from one on.
fn series<'a>(listing: &'a Listing, stem: &str) -> Vec<&'a Value> {
    (1..)
        .map_while(|at| listing.get(&format!("{stem}{at}")))
        .collect()
}

impl Secrets {
    /// `state` and `labels` are those of the state's head.
    pub(super) fn new(cluster: Arc<Cluster>, item: Item, state: &str, labels: Labels) -> Self {
        Self {
            cluster,
            item,
            name: state.to_owned() + item.suffix(),
            labels,
            head: Value::Null,
            was_full: false,
        }
    }

    /// A run that `may_write` also finishes a write that was cut short, for Terraform's sake.
    pub(super) fn get(&mut self, may_write: bool) -> io::Result<Option<Stored>> {
        let mut tries = 0;
        loop {
            let first = self.read_head()?;
            let Some(version) = version(&self.head).map(String::from) else {
                return Ok(None);
            };
            if !self.was_full {
                // Terraform creates the secret before it puts a state in.
                let bytes = (!first.is_empty()).then(|| gzip::unpack(&first));
                let bytes = bytes.transpose()?.unwrap_or_default();
                return Ok(Some(Stored { bytes, version }));
            }
            match self.join(&self.list(true)?) {
                Ok(Some(Joined { bytes, pieces })) => {
                    if may_write && self.item == Item::State && pieces.is_some() {
                        self.settle()?;
                    }
                    return Ok(Some(Stored { bytes, version }));
                }
                // Terraform may be in the midst of a write.
                Err(error) if tries >= TRIES => return Err(error),
                Ok(None) if tries >= TRIES => return Err(wrong("it changes while it is read")),
                _ => thread::sleep(Duration::from_millis(250)),
            }
            tries += 1;
        }
    }

    /// Whether it exists and is not empty, by a listing.
    pub(super) fn is_listed(&self) -> io::Result<bool> {
        let listing = self.list(false)?;
        Ok((listing.get(&self.name)).is_some_and(|it| annotation(it, TAG) != Some(EMPTY)))
    }

    pub(super) fn put(&mut self, bytes: &[u8], over: Option<&str>) -> io::Result<Option<String>> {
        // Another slot may have read it.
        if over.is_some() && over != version(&self.head) {
            self.read_head()?;
        }
        let (payload, base) = (gzip::pack(bytes)?, over.unwrap_or_default());
        let (first, rest) = payload.split_at(payload.len().min(CHUNK));
        let tag = match bytes.is_empty() {
            true => EMPTY.into(),
            false => hex::encode(&sha256(&[base.as_bytes(), &sha256(&payload)].concat())[..8]),
        };
        for (at, chunk) in (1..).zip(rest.chunks(CHUNK)) {
            let name = format!("{}{at}", self.pieces(&tag));
            let mut piece = self.secret(None, &name, chunk, &tag);
            piece["metadata"]["annotations"][OVER] = base.into();
            // One that exists has the same content.
            self.cluster.save(SECRETS, &piece)?;
        }
        let mut head = self.secret(over.and(Some(&self.head)), &self.name, first, &tag);
        head["metadata"]["resourceVersion"] = over.into();
        let Some(saved) = self.cluster.save(SECRETS, &head)? else {
            return Ok(None);
        };
        let had_more = self.was_full;
        self.note(saved)?;
        if had_more || self.was_full {
            self.settle()?;
        }
        Ok(version(&self.head).map(String::from))
    }

    /// The head goes first, since an item that lacks anything else cannot be read.
    pub(super) fn delete(&mut self) -> io::Result<()> {
        self.cluster.delete(SECRETS, &self.name)?;
        let had_more = self.was_full || self.item == Item::State;
        self.note(Value::Null)?;
        match had_more {
            true => self.settle(),
            false => Ok(()),
        }
    }

    fn read_head(&mut self) -> io::Result<Vec<u8>> {
        let head = self.cluster.get(SECRETS, &self.name)?;
        self.note(head.unwrap_or_default())
    }

    /// Keeps the head, and gives its chunk.
    fn note(&mut self, mut head: Value) -> io::Result<Vec<u8>> {
        let is_ours = |name| label(&head, name) == self.labels.get(name).map(String::as_str);
        // The workspace "a-b" with the suffix "c" has the name of "a" with "b-c".
        if !head.is_null() && ![WORKSPACE, SUFFIX].into_iter().all(is_ours) {
            let name = &self.name;
            return Err(wrong(format!(
                "the secret {name} lacks the labels of this workspace and secret_suffix"
            )));
        }
        let first = chunk(&head)?;
        head.pointer_mut(&format!("/data/{DATA}")).map(Value::take);
        (self.head, self.was_full) = (head, first.len() >= CHUNK);
        Ok(first)
    }

    fn parts(&self) -> String {
        format!("{}-part-", self.name)
    }

    fn pieces(&self, tag: &str) -> String {
        format!("{}.piece-{tag}-", self.name)
    }

    /// A secret with this chunk. It keeps all else that others have put into the `old` one.
    fn secret(&self, old: Option<&Value>, name: &str, chunk: &[u8], tag: &str) -> Value {
        let is_shared = self.item == Item::State && !name.starts_with(&self.pieces(tag));
        let mut labels = self.labels.clone();
        if !is_shared {
            labels.remove(IS_STATE);
            labels.insert(OWN.into(), "true".into());
        }
        let mut secret = old.cloned().unwrap_or_default();
        let metadata = &mut secret["metadata"];
        metadata["name"] = name.into();
        metadata["annotations"]["encoding"] = "gzip".into();
        metadata["annotations"][TAG] = tag.into();
        for (name, value) in labels {
            metadata["labels"][name] = value.into();
        }
        secret["data"][DATA] = json!(base64(chunk));
        secret
    }

    /// A journal's listing leaves out the state, which is much larger.
    fn list(&self, with_data: bool) -> io::Result<Listing> {
        let mut selector = selector(&self.labels, &[WORKSPACE, SUFFIX]);
        if self.item != Item::State {
            selector += &format!(",{OWN}=true");
        }
        let secrets = self.cluster.secrets(&selector, with_data)?.into_iter();
        Ok(secrets.map(|it| (name(&it).to_owned(), it)).collect())
    }

    /// `None` if the head is no longer the one that was noted. Terraform leaves the head's tag in
    /// place when it writes, so only the checksum tells what belongs to it.
    fn join(&self, listing: &Listing) -> io::Result<Option<Joined>> {
        let head = listing.get(&self.name);
        let Some(head) = head.filter(|it| version(it) == version(&self.head)) else {
            return Ok(None);
        };
        let first = chunk(head)?;
        let unpack = |stem: &str| {
            let rest = series(listing, stem).into_iter().map(chunk);
            let rest = rest.collect::<io::Result<Vec<_>>>()?;
            io::Result::Ok((gzip::unpack(&[&first[..], &rest.concat()].concat())?, rest))
        };
        let (bytes, pieces) = match unpack(&self.pieces(annotation(head, TAG).unwrap_or(EMPTY))) {
            Ok((bytes, pieces)) => (bytes, Some(pieces)),
            Err(_) => (unpack(&self.parts())?.0, None),
        };
        Ok(Some(Joined { bytes, pieces }))
    }

    /// Makes the other secrets fit the head. If that has changed, this falls to its writer.
    fn settle(&self) -> io::Result<()> {
        for _ in 0..TRIES {
            let listing = self.list(self.item == Item::State)?;
            if listing.get(&self.name).and_then(version) != version(&self.head) {
                return Ok(());
            }
            if self.item != Item::State || self.copy_to_parts(&listing)? {
                return self.delete_pieces(&listing);
            }
        }
        Err(wrong("another run keeps changing its parts"))
    }

    /// Answers false if a part has changed since the listing.
    fn copy_to_parts(&self, listing: &Listing) -> io::Result<bool> {
        let pieces = match self.was_full {
            true => self.join(listing)?.and_then(|it| it.pieces),
            false => Some(Vec::new()),
        };
        let Some(pieces) = pieces else {
            return Ok(true);
        };
        let (stem, tag) = (self.parts(), annotation(&self.head, TAG).unwrap_or(EMPTY));
        for (at, chunk) in (1..).zip(&pieces) {
            let name = format!("{stem}{at}");
            let part = self.secret(listing.get(&name), &name, chunk, tag);
            if self.cluster.save(SECRETS, &part)?.is_none() {
                return Ok(false);
            }
        }
        // From the last one down, since Terraform crashes on a gap.
        for part in series(listing, &stem).iter().skip(pieces.len()).rev() {
            self.cluster.delete(SECRETS, name(part))?;
        }
        Ok(true)
    }

    /// Spares those of a write that can still succeed, and those in which a journal is.
    fn delete_pieces(&self, listing: &Listing) -> io::Result<()> {
        let stem = format!("{}.piece-", self.name);
        for piece in listing.values().filter(|it| name(it).starts_with(&stem)) {
            let is_pending = annotation(piece, OVER) == version(&self.head);
            let is_named = annotation(piece, TAG) == annotation(&self.head, TAG);
            if !(is_pending || (is_named && self.item != Item::State)) {
                self.cluster.delete(SECRETS, name(piece))?;
            }
        }
        Ok(())
    }
}
