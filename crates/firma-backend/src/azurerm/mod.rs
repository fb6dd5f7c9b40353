//! The backend `azurerm`. Its lock is a lease on the state's blob, whose metadata names the holder.

mod access;

use std::io;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use firma_cloud::{encode, error_code, xml_texts};
use firma_http::{Request, Response};
use firma_state::LockInfo;
use firma_value::Type;

use self::access::Account;
use crate::DEFAULT_WORKSPACE;
use crate::arguments::{Arguments, url_path};
use crate::backend::Holder;
use crate::digest::{base64, md5};
use crate::kind::{Kind, block, optional, required};
use crate::remote::{self, Attempt, Item, Service, Slot, Stored, header};

pub(crate) const KIND: Kind = Kind {
    name: "azurerm",
    schema: || {
        let strings = "subscription_id resource_group_name environment metadata_host endpoint
            access_key sas_token tenant_id client_id client_id_file_path client_secret
            client_secret_file_path client_certificate client_certificate_path
            client_certificate_password ado_pipeline_service_connection_id oidc_request_token
            oidc_request_url oidc_token oidc_token_file_path msi_endpoint";
        let switches = "lookup_blob_endpoint snapshot use_azuread_auth use_oidc use_msi use_cli
            use_aks_workload_identity";
        block([
            required("storage_account_name container_name key"),
            optional(Type::String, strings),
            optional(Type::Bool, switches),
            optional(Type::Number, "timeout_seconds"),
        ])
    },
    names_state: "key",
    of_opentofu: &["timeout_seconds"],
    prepare: |arguments, _| Ok(Holder::Remote(Arc::new(Azure::new(arguments)?))),
};

const METADATA: &str = "x-ms-meta-";
const HOLDER: &str = "x-ms-meta-terraformlockid";

type Headers = Vec<(String, String)>;

struct Azure {
    account: Account,
    container: String,
    key: String,
    takes_snapshots: bool,
}

impl Azure {
    fn new(arguments: Arguments<'_>) -> io::Result<Self> {
        let encrypting = ["ARM_CUSTOMER_PROVIDED_KEY", "ARM_ENCRYPTION_SCOPE"];
        crate::arguments::refuse(arguments, &encrypting, "")?;
        let key = arguments.required("key")?;
        url_path(&key)?;
        Ok(Self {
            account: Account::new(arguments)?,
            container: arguments.required("container_name")?,
            key,
            takes_snapshots: arguments.switch_or("snapshot", "ARM_SNAPSHOT")? == Some(true),
        })
    }

    /// With its suffix at the end, a journal would pass for a workspace.
    fn blob(&self, workspace: &str, item: Item) -> String {
        match workspace {
            DEFAULT_WORKSPACE => format!("{}{}", self.key, item.suffix()),
            _ => format!("{}{}env:{workspace}", self.key, item.suffix()),
        }
    }

    /// The names that start with `prefix`, each with whether its blob has content.
    fn list(&self, prefix: &str) -> io::Result<Vec<(String, bool)>> {
        let (mut blobs, mut next) = (Vec::new(), String::new());
        loop {
            let query = format!(
                "restype=container&comp=list&prefix={}{next}",
                encode(prefix)
            );
            let request = self
                .account
                .request("GET", &encode(&self.container), &query)?;
            let response = self.account.send(request)?;
            if !response.is_success() {
                return Err(refusal(&response));
            }
            blobs.extend(remote::listed(&response, ["Name", "Content-Length"])?);
            match xml_texts(&response, "NextMarker")?.pop() {
                Some(marker) => next = format!("&marker={}", encode(&marker)),
                None => return Ok(blobs),
            }
        }
    }

    fn describe(&self, workspace: &str, item: Item) -> String {
        let (account, blob) = (&self.account.name, self.blob(workspace, item));
        format!("azurerm://{account}/{}/{blob}", self.container)
    }
}

fn refusal(response: &Response) -> io::Error {
    let code = error_code(response).unwrap_or_default();
    remote::refusal(response, code.starts_with("Authorization"))
}

fn has_code(response: &Response, codes: &[&str]) -> bool {
    error_code(response).is_some_and(|code| codes.contains(&&*code))
}

impl Service for Azure {
    fn reads_at_once(&self) -> bool {
        true
    }

    fn workspaces(&self) -> io::Result<Vec<String>> {
        let prefix = format!("{}env:", self.key);
        let blobs = self.list(&prefix)?;
        let names = blobs.iter().filter_map(|(it, _)| it.strip_prefix(&prefix));
        Ok(names.map(String::from).collect())
    }

    fn location(&self, workspace: &str) -> String {
        self.describe(workspace, Item::State)
    }

    fn journal_location(&self, workspace: &str) -> Option<String> {
        Some(self.describe(workspace, Item::LOG))
    }

    fn slot(self: Arc<Self>, workspace: &str) -> Box<dyn Slot> {
        Box::new(AzureSlot {
            azure: self,
            workspace: workspace.into(),
            lease: None,
            is_deleted: false,
        })
    }
}

struct AzureSlot {
    azure: Arc<Azure>,
    workspace: String,
    lease: Option<String>,
    /// The lease has ended with its blob.
    is_deleted: bool,
}

/// What a blob has besides its content.
struct Properties {
    version: String,
    is_leased: bool,
    is_empty: bool,
    holder: Option<LockInfo>,
    /// All of it, the holder too.
    metadata: Headers,
}

impl AzureSlot {
    fn request(&self, method: &str, item: Item, query: &str) -> io::Result<Request> {
        let blob = url_path(&self.azure.blob(&self.workspace, item))?;
        let path = format!("{}/{blob}", encode(&self.azure.container));
        self.azure.account.request(method, &path, query)
    }

    /// Sends a change to `item`, under the lease if it is the state.
    fn change(&self, item: Item, mut request: Request) -> io::Result<Response> {
        if let Some(lease) = self.lease.as_ref().filter(|_| item == Item::State) {
            request = request.header("x-ms-lease-id", lease);
        }
        self.azure.account.send(request)
    }

    fn read(&self, method: &str, item: Item) -> io::Result<Option<Response>> {
        let response = self.azure.account.send(self.request(method, item, "")?)?;
        match response.status {
            200 => Ok(Some(response)),
            404 if has_code(&response, &["BlobNotFound"]) => Ok(None),
            _ => Err(refusal(&response)),
        }
    }

    fn properties(&self) -> io::Result<Option<Properties>> {
        let Some(response) = self.read("HEAD", Item::State)? else {
            return Ok(None);
        };
        let holder = response.header(HOLDER).unwrap_or_default();
        let holder = BASE64_STANDARD.decode(holder).unwrap_or_default();
        let metadata = response.headers().filter(|it| it.0.starts_with(METADATA));
        Ok(Some(Properties {
            version: header(&response, "ETag")?,
            is_leased: response.header("x-ms-lease-status") == Some("locked"),
            is_empty: response.header("Content-Length") == Some("0"),
            holder: serde_json::from_slice(&holder).ok(),
            metadata: metadata.map(|(k, v)| (k.into(), v.into())).collect(),
        }))
    }

    fn upload(
        &self,
        item: Item,
        bytes: &[u8],
        over: Option<&str>,
        metadata: Headers,
    ) -> io::Result<Option<String>> {
        let mut request = (self.request("PUT", item, "")?.body(bytes))
            .header("x-ms-blob-type", "BlockBlob")
            .header("Content-Type", item.content_type())
            .header("Content-MD5", base64(&md5(bytes)));
        request.headers.extend(metadata);
        request = match over {
            Some(version) => request.header("If-Match", version),
            None => request.header("If-None-Match", "*"),
        };
        let response = self.change(item, request)?;
        let lost = ["ConditionNotMet", "BlobAlreadyExists", "BlobNotFound"];
        match response.status {
            201 => header(&response, "ETag").map(Some),
            _ if has_code(&response, &lost) => Ok(None),
            _ if over.is_none() && has_code(&response, &["LeaseIdMissing"]) => Ok(None),
            _ => Err(refusal(&response)),
        }
    }

    /// Names the holder, or nobody, in a blob that has no lease and has not changed. Tells its
    /// new version.
    fn set_holder(&self, blob: Properties, info: Option<&LockInfo>) -> io::Result<Option<String>> {
        let request = self.request("PUT", Item::State, "comp=metadata")?;
        let mut request = request.header("If-Match", blob.version);
        (request.headers).extend(blob.metadata.into_iter().filter(|it| it.0 != HOLDER));
        if let Some(info) = info {
            request = request.header(HOLDER, base64(&serde_json::to_vec(info)?));
        }
        let response = self.azure.account.send(request)?;
        match response.status {
            200 => header(&response, "ETag").map(Some),
            404 | 412 => Ok(None),
            _ => Err(refusal(&response)),
        }
    }

    /// Whether it was done, which another's lease or write prevents.
    fn lease(&self, headers: &[(&str, &str)]) -> io::Result<bool> {
        let request = self.request("PUT", Item::State, "comp=lease")?;
        let request = (headers.iter()).fold(request, |it, (name, value)| it.header(name, *value));
        let response = self.azure.account.send(request)?;
        match response.status {
            200 | 201 => Ok(true),
            404 | 409 | 412 => Ok(false),
            _ => Err(refusal(&response)),
        }
    }

    /// The holder is named before the lease is taken, so that no kill leaves a lease with no ID.
    fn try_lock(&self, info: &LockInfo) -> io::Result<Option<Attempt>> {
        let Some(blob) = self.properties()? else {
            self.upload(Item::State, b"", None, Vec::new())?;
            return Ok(None);
        };
        if blob.is_leased {
            return Ok(Some(Attempt::finding(blob.holder, info)));
        }
        let Some(version) = self.set_holder(blob, Some(info))? else {
            return Ok(None);
        };
        let is_taken = self.lease(&[
            ("x-ms-lease-action", "acquire"),
            ("x-ms-lease-duration", "-1"),
            ("x-ms-proposed-lease-id", &info.id),
            ("If-Match", &version),
        ])?;
        Ok(is_taken.then(|| Attempt::Taken(info.id.clone())))
    }
}

impl Slot for AzureSlot {
    fn get(&mut self, item: Item) -> io::Result<Option<Stored>> {
        let stored = |response: Response| {
            let version = header(&response, "ETag")?;
            let bytes = response.body;
            Ok(Stored { bytes, version })
        };
        self.read("GET", item)?.map(stored).transpose()
    }

    fn has(&mut self, item: Item, _: io::Error) -> io::Result<bool> {
        let name = self.azure.blob(&self.workspace, item);
        Ok(self.azure.list(&name)?.contains(&(name, true)))
    }

    fn put(&mut self, item: Item, bytes: &[u8], over: Option<&str>) -> io::Result<Option<String>> {
        let blob = (item == Item::State).then(|| self.properties());
        let blob = blob.transpose()?.flatten();
        if self.azure.takes_snapshots && blob.as_ref().is_some_and(|it| !it.is_empty) {
            let response = self.change(item, self.request("PUT", item, "comp=snapshot")?)?;
            if !response.is_success() {
                return Err(refusal(&response));
            }
        }
        self.upload(
            item,
            bytes,
            over,
            blob.map(|it| it.metadata).unwrap_or_default(),
        )
    }

    fn delete(&mut self, item: Item) -> io::Result<()> {
        let request = self.request("DELETE", item, "")?;
        let response = self.change(item, request.header("x-ms-delete-snapshots", "include"))?;
        if !response.is_success() && !has_code(&response, &["BlobNotFound"]) {
            return Err(refusal(&response));
        }
        self.is_deleted |= item == Item::State;
        Ok(())
    }

    fn lock(&mut self, info: &LockInfo) -> io::Result<Attempt> {
        let (azure, mut info) = (&self.azure, info.clone());
        info.path = format!(
            "{}/{}",
            azure.container,
            azure.blob(&self.workspace, Item::State)
        );
        // A try that decides nothing has made the blob, or has raced with another run's.
        for _ in 0..5 {
            let Some(attempt) = self.try_lock(&info)? else {
                continue;
            };
            if let Attempt::Taken(id) = &attempt {
                self.lease = Some(id.clone());
            }
            return Ok(attempt);
        }
        Ok(Attempt::Held(None))
    }

    fn unlock(&mut self, holder: &LockInfo) -> io::Result<bool> {
        self.lease = None;
        let is_guid = holder.id.len() == 36;
        let release = [
            ("x-ms-lease-action", "release"),
            ("x-ms-lease-id", &holder.id),
        ];
        if self.is_deleted || !is_guid || !self.lease(&release)? {
            return Ok(self.is_deleted);
        }
        let is_named =
            |blob: &Properties| blob.holder.as_ref().is_some_and(|it| it.id == holder.id);
        if let Some(blob) = self.properties()?.filter(is_named) {
            self.set_holder(blob, None)?;
        }
        Ok(true)
    }
}
