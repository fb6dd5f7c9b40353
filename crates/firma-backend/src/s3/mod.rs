//! The backend `s3`. Its lock is an object beside the state, an item in DynamoDB, or both.

mod bucket;
mod settings;
mod table;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{io, thread};

use firma_cloud::aws;
use firma_http::Response;
use firma_state::LockInfo;

use self::bucket::{Bucket, Condition};
use self::table::Table;
use crate::DEFAULT_WORKSPACE;
use crate::arguments::{clean_path, wrong};
use crate::backend::Holder;
use crate::digest::md5;
use crate::kind::Kind;
use crate::remote::{Attempt, Item, Service, Slot, Stored, is_denial};

pub(crate) const KIND: Kind = Kind {
    name: "s3",
    schema: settings::schema,
    names_state: "key",
    of_opentofu: &[
        "state_tags",
        "lock_tags",
        "role_arn",
        "session_name",
        "external_id",
        "assume_role_duration_seconds",
        "assume_role_policy",
        "assume_role_policy_arns",
        "assume_role_tags",
        "assume_role_transitive_tag_keys",
    ],
    prepare: |arguments, _| Ok(Holder::Remote(Arc::new(settings::read(arguments)?))),
};

const DEFAULT_PREFIX: &str = "env:";
/// On a state: the digest that DynamoDB had when it was written.
const REPLACES: &str = "x-amz-meta-firma-replaces";
const TAGS: &str = "x-amz-tagging";

struct S3 {
    aws: Arc<aws::Session>,
    bucket: Bucket,
    table: Option<Table>,
    key: String,
    workspace_prefix: String,
    /// The values of the header that sets them. The journal has those of the state.
    state_tags: Option<String>,
    lock_tags: Option<String>,
    has_lock_file: bool,
    /// Whether the server is known to take conditions on writes. Not all imitations of S3 do.
    takes_conditions: AtomicBool,
    allowed_accounts: Vec<String>,
    forbidden_accounts: Vec<String>,
    account: OnceLock<String>,
}

impl S3 {
    fn key_of(&self, workspace: &str) -> String {
        match workspace {
            DEFAULT_WORKSPACE => self.key.clone(),
            _ => clean_path(&[&self.workspace_prefix, workspace, &self.key]),
        }
    }

    /// `None` if the object is not the version `over`.
    fn put_over(
        &self,
        key: &str,
        bytes: &[u8],
        over: Option<&str>,
        headers: &[(&str, &str)],
    ) -> io::Result<Option<Response>> {
        if self.takes_conditions.load(Relaxed) {
            let condition = over.map_or(Condition::Absent, Condition::Version);
            let outcome = self.bucket.put(key, bytes, condition, headers);
            // Terraform never names a version, so an imitation that serves it may refuse that.
            let is_final = over.is_none() || !self.aws.has_custom_endpoint("s3");
            if is_final || matches!(outcome, Ok(Some(_))) {
                return outcome;
            }
        }
        if self.bucket.version(key)?.as_deref() != over {
            return Ok(None);
        }
        let response = self.bucket.put(key, bytes, Condition::None, headers)?;
        self.takes_conditions.store(false, Relaxed);
        Ok(response)
    }

    fn check_account(&self) -> io::Result<()> {
        let (allowed, forbidden) = (&self.allowed_accounts, &self.forbidden_accounts);
        if (allowed.is_empty() && forbidden.is_empty()) || self.account.get().is_some() {
            return Ok(());
        }
        let account = self.aws.permitted_account(allowed, forbidden)?;
        self.account.get_or_init(|| account);
        Ok(())
    }
}

impl Service for S3 {
    fn reads_at_once(&self) -> bool {
        true
    }

    fn has_lock(&self) -> bool {
        self.has_lock_file || self.table.is_some()
    }

    fn workspaces(&self) -> io::Result<Vec<String>> {
        self.check_account()?;
        let prefix = match self.workspace_prefix.as_str() {
            "" => String::new(),
            prefix => format!("{prefix}/"),
        };
        let keys = match self.bucket.list(&prefix) {
            // Those who use no workspaces need no permission to list them.
            Err(error) if is_denial(&error) => (self.workspace_prefix == DEFAULT_PREFIX)
                .then(Vec::new)
                .ok_or(error)?,
            keys => keys?,
        };
        let parts = (keys.iter()).filter_map(|(key, _)| key.strip_prefix(&prefix)?.split_once('/'));
        let states = parts.filter(|(_, key)| *key == self.key);
        Ok(states.map(|(name, _)| name.into()).collect())
    }

    fn location(&self, workspace: &str) -> String {
        format!("s3://{}/{}", self.bucket.name, self.key_of(workspace))
    }

    fn journal_location(&self, workspace: &str) -> Option<String> {
        Some(self.location(workspace) + Item::LOG.suffix())
    }

    fn slot(self: Arc<Self>, workspace: &str) -> Box<dyn Slot> {
        let key = self.key_of(workspace);
        Box::new(S3Slot {
            path: format!("{}/{key}", self.bucket.name),
            key,
            s3: self,
            digest: None,
            is_writer: false,
        })
    }
}

struct S3Slot {
    s3: Arc<S3>,
    key: String,
    /// What the state is called in DynamoDB and in the lock.
    path: String,
    /// The MD5 of the state, as DynamoDB has it.
    digest: Option<String>,
    /// Whether this run has the lock, or has written without it.
    is_writer: bool,
}

impl S3Slot {
    fn lock_key(&self) -> String {
        format!("{}.tflock", self.key)
    }

    fn digest_id(&self) -> String {
        format!("{}-md5", self.path)
    }

    /// The state, if it is the one that DynamoDB vouches for, or the successor to that one of a
    /// run that has not got to record it.
    fn checked_state(&mut self, table: &Table) -> io::Result<Option<Stored>> {
        let mut actual = None;
        for pause in [0, 200, 800, 2000] {
            thread::sleep(Duration::from_millis(pause));
            self.digest = table.get(&self.digest_id(), "Digest")?;
            let found = self.s3.bucket.get(&self.key)?;
            actual = found.as_ref().map(|it| hex::encode(md5(&it.body)));
            let replaces = found.as_ref().and_then(|it| it.header(REPLACES));
            if self.digest.is_none() || self.digest == actual || self.digest.as_deref() == replaces
            {
                if let Some(actual) = actual.filter(|_| self.is_writer) {
                    self.record_digest(table, actual)?;
                }
                return found.map(bucket::stored).transpose();
            }
        }
        let (id, name) = (self.digest_id(), &table.name);
        let remedy = match actual {
            Some(digest) => format!("set that Digest to {digest}"),
            None => "delete that item".into(),
        };
        Err(wrong(format!(
            "it does not have the checksum that the item {id:?} of the DynamoDB table {name:?} \
             records. If the state in S3 is the right one, {remedy}"
        )))
    }

    fn record_digest(&mut self, table: &Table, digest: String) -> io::Result<()> {
        if self.digest.as_ref() != Some(&digest) {
            table.put(&self.digest_id(), "Digest", &digest)?;
            self.digest = Some(digest);
        }
        Ok(())
    }

    fn file_holder(&self) -> io::Result<Option<LockInfo>> {
        let found = self.s3.bucket.get(&self.lock_key())?;
        Ok(found.and_then(|it| serde_json::from_slice(&it.body).ok()))
    }

    fn lock_file(&self, info: &LockInfo) -> io::Result<Attempt> {
        let (key, text) = (self.lock_key(), serde_json::to_vec(info)?);
        let mut headers = vec![("Content-Type", "application/json")];
        headers.extend(self.s3.lock_tags.as_deref().map(|it| (TAGS, it)));
        Ok(
            match self
                .s3
                .bucket
                .put(&key, &text, Condition::Absent, &headers)?
            {
                Some(_) => Attempt::Taken(info.id.clone()),
                None => Attempt::finding(self.file_holder()?, info),
            },
        )
    }

    fn unlock_file(&self, id: &str) -> io::Result<bool> {
        let holder = self.file_holder()?;
        if holder.is_none_or(|it| it.id != id) {
            return Ok(false);
        }
        self.s3.bucket.delete(&self.lock_key()).map(|()| true)
    }
}

impl Slot for S3Slot {
    fn get(&mut self, item: Item) -> io::Result<Option<Stored>> {
        let s3 = self.s3.clone();
        s3.check_account()?;
        if let (Item::State, Some(table)) = (item, &s3.table) {
            return self.checked_state(table);
        }
        let found = s3.bucket.get(&(self.key.clone() + item.suffix()))?;
        found.map(bucket::stored).transpose()
    }

    fn has(&mut self, item: Item, denial: io::Error) -> io::Result<bool> {
        let key = self.key.clone() + item.suffix();
        // A policy may allow listing for just one of these.
        for prefix in [&key, &self.key] {
            match self.s3.bucket.list(prefix) {
                Err(error) if is_denial(&error) => {}
                keys => return Ok(keys?.contains(&(key.clone(), true))),
            }
        }
        // S3 often names the right that is lacking. It takes the right to list to be told that a
        // key is missing, and only an object that exists needs to be decrypted.
        let lacks = |right| denial.to_string().contains(&format!("perform: {right}"));
        match (lacks("s3:ListBucket"), lacks("kms:Decrypt")) {
            (false, false) => Err(denial),
            (_, exists) => Ok(exists),
        }
    }

    fn put(&mut self, item: Item, bytes: &[u8], over: Option<&str>) -> io::Result<Option<String>> {
        let (s3, key) = (self.s3.clone(), self.key.clone() + item.suffix());
        let table = s3.table.as_ref().filter(|_| item == Item::State);
        let mut headers = vec![("Content-Type", item.content_type())];
        headers.extend(table.and(self.digest.as_deref()).map(|it| (REPLACES, it)));
        headers.extend(s3.state_tags.as_deref().map(|it| (TAGS, it)));
        self.is_writer = true;
        let Some(response) = s3.put_over(&key, bytes, over, &headers)? else {
            return Ok(None);
        };
        if let Some(table) = table {
            self.record_digest(table, hex::encode(md5(bytes)))?;
        }
        bucket::version(&response).map(Some)
    }

    fn delete(&mut self, item: Item) -> io::Result<()> {
        // A digest with no state is an error, and a state with no digest is not.
        if let (Item::State, Some(table)) = (item, &self.s3.table) {
            table.delete(&self.digest_id())?;
        }
        self.s3.bucket.delete(&(self.key.clone() + item.suffix()))
    }

    fn lock(&mut self, info: &LockInfo) -> io::Result<Attempt> {
        self.s3.check_account()?;
        let mut info = info.clone();
        info.path = self.path.clone();
        let mut attempt = Ok(Attempt::Taken(info.id.clone()));
        if self.s3.has_lock_file {
            attempt = self.lock_file(&info);
        }
        if let (Ok(Attempt::Taken(_)), Some(table)) = (&attempt, &self.s3.table) {
            attempt = table.lock(&info);
            if self.s3.has_lock_file && !matches!(attempt, Ok(Attempt::Taken(_))) {
                self.unlock_file(&info.id)?;
            }
        }
        self.is_writer = matches!(attempt, Ok(Attempt::Taken(_)));
        attempt
    }

    fn unlock(&mut self, holder: &LockInfo) -> io::Result<bool> {
        self.s3.check_account()?;
        // The reverse of the order of locking, so that whoever gets the file gets the item too.
        let table = self.s3.table.as_ref();
        let item = table.map(|table| table.unlock(&self.path, &holder.id));
        let file = (self.s3.has_lock_file).then(|| self.unlock_file(&holder.id));
        Ok([item.transpose()?, file.transpose()?].contains(&Some(true)))
    }
}
