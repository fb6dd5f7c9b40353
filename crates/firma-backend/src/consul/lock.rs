//! The lock: a key that a session holds, and another that says whose that is. The session's ID is
//! the lock's, and it expires unless it is renewed.

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use firma_state::LockInfo;
use serde_json::json;

use super::agent::{Agent, Verdict, refusal};
use crate::arguments::wrong;
use crate::digest::base64;
use crate::remote::Attempt;

/// Consul's library, and so Terraform, takes a key with other flags for no lock.
const FLAGS: u64 = 0x2ddc_cbc0_58a5_0c18;
/// Terraform's times: how long a session lasts, and how long a lock stays barred once it has ended.
const TTL: &str = "15s";
const DELAY: &str = "5s";
const RENEWAL: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(super) struct Lock {
    agent: Arc<Agent>,
    key: String,
    info_key: String,
}

/// A lock that a thread keeps alive, for as long as this lasts.
pub(super) struct Kept {
    stop: mpsc::Sender<()>,
    /// It ends with the last session that held the lock.
    keeper: JoinHandle<String>,
}

impl Lock {
    pub(super) fn new(agent: Arc<Agent>, folder: &str) -> Self {
        Self {
            agent,
            key: format!("{folder}/.lock"),
            info_key: format!("{folder}/.lockinfo"),
        }
    }

    pub(super) fn take(&self, info: &LockInfo) -> io::Result<(Attempt, Option<Kept>)> {
        let Some(session) = self.acquire(info)? else {
            return Ok((Attempt::Held(self.holder()?.map(Box::new)), None));
        };
        let (lock, info, first) = (self.clone(), info.clone(), session.clone());
        let (stop, stopped) = mpsc::channel();
        let keeper = thread::Builder::new().name("consul".into());
        let keeper = keeper.spawn(move || lock.keep(first, &info, &stopped))?;
        Ok((Attempt::Taken(session), Some(Kept { stop, keeper })))
    }

    /// Whether the session `id` has held the lock until now.
    pub(super) fn release(&self, id: &str, kept: Option<Kept>) -> io::Result<bool> {
        let last = kept.and_then(|Kept { stop, keeper }| {
            drop(stop);
            keeper.join().ok()
        });
        let session = last.as_deref().unwrap_or(id);
        // With the key gone first, the end of the session bars nobody.
        let verdict = self.agent.transact(vec![
            json!({"Verb": "check-session", "Key": self.key, "Session": session}),
            json!({"Verb": "delete", "Key": self.key}),
            json!({"Verb": "delete", "Key": self.info_key}),
        ])?;
        let was_held = matches!(verdict, Verdict::Done(_));
        // An ID from the user may be that of a session which serves something else.
        if was_held || last.is_some() {
            self.end(session);
        }
        Ok(was_held && session == id)
    }

    /// The new session that holds the lock, unless another does.
    fn acquire(&self, info: &LockInfo) -> io::Result<Option<String>> {
        let terms = json!({"Name": "Consul API Lock", "TTL": TTL, "LockDelay": DELAY});
        let response = (self.agent).send("PUT", "session/create", &[], terms.to_string())?;
        if !response.is_success() {
            return Err(refusal(&response));
        }
        let answer = firma_cloud::json(&response)?;
        let session = answer["ID"].as_str();
        let session = session.ok_or_else(|| wrong("the server's answer has no ID"))?;
        let mut info = info.clone();
        info.id = session.into();
        let info = base64(&serde_json::to_vec(&info)?);
        let verdict = self.agent.transact(vec![
            json!({"Verb": "lock", "Key": self.key, "Session": session, "Flags": FLAGS}),
            json!({"Verb": "set", "Key": self.info_key, "Value": info}),
        ]);
        if let Ok(Verdict::Done(_)) = verdict {
            return Ok(Some(session.into()));
        }
        self.end(session);
        verdict.map(|_| None)
    }

    fn holder(&self) -> io::Result<Option<LockInfo>> {
        // One key is the start of the other.
        let entries = self.agent.entries(&self.key)?;
        let entry = |key: &str| entries.iter().find(|it| it.key == key);
        let Some(session) = entry(&self.key).and_then(|it| it.session.clone()) else {
            return Ok(None);
        };
        let info = entry(&self.info_key).and_then(|it| serde_json::from_slice(&it.value).ok());
        // Terraform writes it after it has the lock, so it may still be that of a dead holder.
        let info = info.filter(|it: &LockInfo| it.id == session);
        let mut holder = info.unwrap_or_default();
        holder.id = session;
        Ok(Some(holder))
    }

    /// A session also ends when its agent fails a health check. As Terraform does, this then takes
    /// the lock again, and leaves it to each write to notice what has happened meanwhile.
    fn keep(&self, mut session: String, info: &LockInfo, stopped: &mpsc::Receiver<()>) -> String {
        while stopped.recv_timeout(RENEWAL) == Err(RecvTimeoutError::Timeout) {
            let path = format!("session/renew/{session}");
            let renewed = self.agent.send("PUT", &path, &[], "");
            if renewed.is_ok_and(|it| it.status == 404)
                && let Ok(Some(next)) = self.acquire(info)
            {
                session = next;
            }
        }
        session
    }

    /// If this fails, the session expires.
    fn end(&self, session: &str) {
        let _ = (self.agent).send("PUT", &format!("session/destroy/{session}"), &[], "");
    }
}
