//! One workspace's lock and its state versions. There is no room for a journal.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use firma_http::Request;
use firma_state::LockInfo;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::api::{document, id, refusal, successful, text};
use super::organization::Organization;
use crate::arguments::wrong;
use crate::digest::{base64, md5};
use crate::remote::{Attempt, Item, Slot, Stored};

/// What the reason for a lock starts with. The holder follows, in JSON.
const REASON: &str = "Locked by firma ";
/// A larger state is uploaded apart from the request that announces it.
const MOST_INLINE: usize = 1 << 20;
const UNLOCK_TRIES: u32 = 8;

pub(super) struct Workspace {
    organization: Arc<Organization>,
    name: String,
    tenure: Tenure,
    /// The ID of the version that was last read or written, and what its state says of itself.
    latest: Option<(String, Cover)>,
    /// The versions that this run has replaced. A server may show one until the lock is released.
    replaced: Vec<Option<String>>,
}

/// A lock has no ID here, so its reason is all that tells it from the next.
#[derive(Clone, PartialEq)]
enum Tenure {
    Unknown,
    Ours(Value),
    Theirs(Value),
    /// This run has deleted the workspace.
    Ended,
}

/// What the server wants to be told of a state. An encrypted one shows no outputs.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Cover {
    lineage: String,
    serial: u64,
    outputs: Option<BTreeMap<String, Output>>,
}

#[derive(Serialize, Deserialize)]
struct Output {
    #[serde(default)]
    sensitive: bool,
    value: Box<RawValue>,
    r#type: Box<RawValue>,
}

/// The reason for a workspace's lock, which may be null, if it is locked.
fn lock_on(workspace: &Value) -> Option<&Value> {
    let attributes = &workspace["attributes"];
    (attributes["locked"] == true).then(|| &attributes["locked-reason"])
}

fn current_version(workspace: &Value) -> Option<&str> {
    workspace["relationships"]["current-state-version"]["data"]["id"].as_str()
}

impl Workspace {
    pub(super) fn new(organization: Arc<Organization>, name: String) -> Self {
        Self {
            organization,
            name,
            tenure: Tenure::Unknown,
            latest: None,
            replaced: Vec::new(),
        }
    }

    /// What `force-unlock` is given, in Terraform too.
    fn lock_id(&self) -> String {
        format!("{}/{}", self.organization.name, self.name)
    }

    fn read(&self) -> io::Result<Value> {
        let found = self.organization.read(&self.name)?;
        found.ok_or_else(|| self.organization.absent(&self.name))
    }

    /// The newest state version.
    fn newest(&self, workspace: &Value) -> io::Result<Option<Value>> {
        let api = &self.organization.api;
        let shown = api.object(&format!(
            "workspaces/{}/current-state-version",
            id(workspace)?
        ))?;
        let shown_id = shown.as_ref().map(id).transpose()?.map(String::from);
        if let Some((latest, _)) = self.latest.as_ref()
            && self.replaced.contains(&shown_id)
        {
            let found = api.object(&format!("state-versions/{latest}"))?;
            return found
                .map(Some)
                .ok_or_else(|| wrong("the state that was just written is gone"));
        }
        // A state that the token may not read gives the same answer as none.
        let may_read = workspace["attributes"]["permissions"]["can-read-state-versions"] != false;
        if shown.is_none() && (!may_read || current_version(workspace).is_some()) {
            return Err(wrong(
                "the token may not read the workspace's state versions",
            ));
        }
        Ok(shown)
    }

    /// Adds a state version under this run's lock, if `over` is still the newest.
    fn add(&mut self, bytes: &[u8], over: Option<&str>) -> io::Result<Option<String>> {
        let workspace = self.read()?;
        // The server would take the write from anyone with the holder's token.
        if lock_on(&workspace).cloned().map(Tenure::Ours).as_ref() != Some(&self.tenure) {
            return Err(wrong("this run has lost the workspace's lock"));
        }
        let newest = self.newest(&workspace)?;
        if newest.as_ref().map(id).transpose()? != over {
            return Ok(None);
        }
        let cover: Cover = serde_json::from_slice(bytes)?;
        // Only a forced push and a migration write what does not follow from the stored state.
        let follows = (self.latest.as_ref().filter(|_| over.is_some()))
            .is_none_or(|(_, old)| old.lineage == cover.lineage && old.serial < cover.serial);
        let mut data = json!({"type": "state-versions", "attributes": {
            "lineage": cover.lineage,
            "serial": cover.serial,
            "md5": hex::encode(md5(bytes)),
            "force": !follows,
        }});
        if let Some(outputs) = &cover.outputs {
            data["attributes"]["json-state-outputs"] = base64(&serde_json::to_vec(outputs)?).into();
        }
        if let Some(run) = &self.organization.run {
            data["relationships"]["run"]["data"] = json!({"type": "runs", "id": run});
        }
        let version = self.upload(id(&workspace)?, data, bytes)?;
        self.replaced.push(over.map(String::from));
        self.latest = Some((version.clone(), cover));
        Ok(Some(version))
    }

    /// Gives the new version's ID.
    fn upload(&self, workspace: &str, mut data: Value, bytes: &[u8]) -> io::Result<String> {
        let (api, path) = (
            &self.organization.api,
            format!("workspaces/{workspace}/state-versions"),
        );
        if bytes.len() > MOST_INLINE {
            let response = api.write("POST", &path, &json!({"data": data}))?;
            // A server from before 2023 misses the state.
            if !matches!(response.status, 400 | 422) {
                let version = &document(&response)?["data"];
                let link = text(version, "hosted-state-upload-url");
                let link = link.ok_or_else(|| wrong("the server gave no place for the state"))?;
                let request = Request::new("PUT", api.resolve(link)?).body(bytes);
                let sent =
                    self.transfer(request.header("Content-Type", "application/octet-stream"));
                // A version with no content would keep the workspace locked. The next replaces it.
                if sent.is_ok() {
                    return id(version).map(String::from);
                }
            }
        }
        data["attributes"]["state"] = base64(bytes).into();
        let response = api.write("POST", &path, &json!({"data": data}))?;
        id(&document(&response)?["data"]).map(String::from)
    }

    /// Sends or fetches a state's content. No error shows the URL, whose path gives access to it.
    fn transfer(&self, request: Request) -> io::Result<Vec<u8>> {
        let who = "the server that holds the state's content";
        let response = self.organization.api.send(&request.repeatable(true));
        let response = response.map_err(|error| {
            let text = error.to_string();
            let (_, reason) = text.split_once(": ").unwrap_or_default();
            wrong(format!("{who} gave no answer: {reason}"))
        })?;
        match response.is_success() {
            true => Ok(response.body),
            false => Err(refusal(who, &response)),
        }
    }

    fn holder(&self, workspace: &Value, reason: &Value) -> LockInfo {
        let reason = reason.as_str().unwrap_or_default();
        let told = reason
            .strip_prefix(REASON)
            .and_then(|it| serde_json::from_str(it).ok());
        told.unwrap_or_else(|| {
            let mut holder = LockInfo::default();
            let locker = &workspace["relationships"]["locked-by"]["data"]["id"];
            holder.who = locker.as_str().unwrap_or_default().into();
            holder.info = reason.into();
            holder
        })
    }

    /// Whether the lock was that of `tenure`. A request is sent again only after another look,
    /// since it would also remove the lock of the next run with this token.
    fn release(&self, tenure: &Tenure) -> io::Result<bool> {
        let (api, mut action) = (&self.organization.api, "unlock");
        let mut failure = None;
        for tried in 0..UNLOCK_TRIES {
            let workspace = self.read()?;
            let is_meant = lock_on(&workspace).is_some_and(|found| match tenure {
                Tenure::Ours(reason) | Tenure::Theirs(reason) => found == reason,
                _ => true,
            });
            if !is_meant {
                return Ok(failure.is_some());
            }
            let path = format!("workspaces/{}/actions/{action}", id(&workspace)?);
            let response = api.send(&api.writing("POST", &path, &Value::Null)?);
            let status = response.as_ref().ok().map(|it| it.status);
            let Err(error) = response.and_then(|it| successful(&it).map(drop)) else {
                return Ok(true);
            };
            match (status, tenure) {
                // It is another user's, or its holder has left an upload unfinished.
                (Some(400..500), Tenure::Unknown | Tenure::Theirs(_)) if action == "unlock" => {
                    action = "force-unlock";
                }
                (Some(401..=404), _) => return Err(error),
                // The server keeps the lock until it has taken in the last state.
                _ => thread::sleep(Duration::from_millis(100) * 2u32.pow(tried)),
            }
            failure = Some(error);
        }
        Err(failure.unwrap_or(io::ErrorKind::TimedOut.into()))
    }
}

impl Slot for Workspace {
    fn get(&mut self, _: Item) -> io::Result<Option<Stored>> {
        let Some(workspace) = self.organization.find(&self.name)? else {
            return Ok(None);
        };
        let Some(newest) = self.newest(&workspace)? else {
            return Ok(None);
        };
        let link = text(&newest, "hosted-state-download-url");
        let link = link.ok_or_else(|| wrong("the server gave no link to the state"))?;
        let request = self.organization.api.request("GET", link)?;
        let bytes = self.transfer(request.header("Accept", "application/json"))?;
        let version = id(&newest)?.to_owned();
        self.latest = Some((
            version.clone(),
            serde_json::from_slice(&bytes).unwrap_or_default(),
        ));
        Ok(Some(Stored { bytes, version }))
    }

    fn put(&mut self, _: Item, bytes: &[u8], over: Option<&str>) -> io::Result<Option<String>> {
        if let Tenure::Ours(_) = self.tenure {
            return self.add(bytes, over);
        }
        // The server takes no state without the lock, so a run with none holds it for each write.
        let environment = self.organization.api.environment();
        let info = LockInfo::new(environment, "write", String::new());
        if let Attempt::Held(_) = self.lock(&info)? {
            return Err(wrong(
                "another run holds the lock, without which no state is taken",
            ));
        }
        let added = self.add(bytes, over);
        let released = self.unlock(&info);
        added.and_then(|version| released.map(|_| version))
    }

    /// A safe deletion is for those who may not force one. It needs the workspace to be unlocked.
    fn delete(&mut self, _: Item) -> io::Result<()> {
        let workspace = self.read()?;
        let (api, path) = (
            &self.organization.api,
            format!("workspaces/{}", id(&workspace)?),
        );
        let response = match workspace["attributes"]["permissions"]["can-force-delete"] == false {
            true => {
                if let Tenure::Ours(_) = self.tenure {
                    self.release(&self.tenure)?;
                    self.tenure = Tenure::Ended;
                }
                api.write("POST", &format!("{path}/actions/safe-delete"), &Value::Null)?
            }
            false => api.write("DELETE", &path, &Value::Null)?,
        };
        // A 404 may answer a repeated request, or one that is not allowed.
        if response.status != 404 || self.organization.read(&self.name)?.is_some() {
            successful(&response)?;
        }
        self.tenure = Tenure::Ended;
        Ok(())
    }

    fn lock(&mut self, info: &LockInfo) -> io::Result<Attempt> {
        let (api, workspace) = (
            &self.organization.api,
            self.organization.provide(&self.name)?,
        );
        let path = format!("workspaces/{}/actions/lock", id(&workspace)?);
        let ask = |holder: String| {
            api.write(
                "POST",
                &path,
                &json!({"reason": REASON.to_owned() + &holder}),
            )
        };
        let mut response = ask(serde_json::to_string(info)?)?;
        // The API documents no limit to a reason's length.
        if response.status == 422 {
            response = ask(json!({"ID": info.id}).to_string())?;
        }
        if response.status != 409 {
            let locked = &document(&response)?["data"];
            self.tenure = Tenure::Ours(locked["attributes"]["locked-reason"].clone());
            return Ok(Attempt::Taken(self.lock_id()));
        }
        let workspace = self.read()?;
        let Some(reason) = lock_on(&workspace) else {
            return Ok(Attempt::Held(None));
        };
        let mut holder = self.holder(&workspace, reason);
        if holder.id == info.id {
            self.tenure = Tenure::Ours(reason.clone());
            return Ok(Attempt::Taken(self.lock_id()));
        }
        (holder.id, self.tenure) = (self.lock_id(), Tenure::Theirs(reason.clone()));
        Ok(Attempt::Held(Some(Box::new(holder))))
    }

    fn unlock(&mut self, holder: &LockInfo) -> io::Result<bool> {
        self.replaced.clear();
        match std::mem::replace(&mut self.tenure, Tenure::Unknown) {
            Tenure::Ended => Ok(true),
            Tenure::Unknown if holder.id != self.lock_id() => Ok(false),
            tenure => self.release(&tenure),
        }
    }
}
