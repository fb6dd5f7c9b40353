//! The arguments of the backend `s3`.

use std::io;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use firma_cloud::aws::{Config, Keys, Policy, Role, Session, Tag, WebIdentity};
use firma_cloud::encode;
use firma_http::Options;
use firma_value::schema::{Attribute, Block, NestedType, Nesting};
use firma_value::{Type, Value};

use super::{Bucket, DEFAULT_PREFIX, S3, Table};
use crate::arguments::{Arguments, either, url_path, wrong};
use crate::digest::{base64, customer_key, md5};
use crate::kind::{Attributes, block, optional, required};

const STRINGS: &str =
    "region sts_region access_key secret_key token profile shared_credentials_file
    endpoint dynamodb_endpoint iam_endpoint sts_endpoint ec2_metadata_service_endpoint
    ec2_metadata_service_endpoint_mode acl kms_key_id sse_customer_key dynamodb_table
    workspace_key_prefix retry_mode custom_ca_bundle http_proxy https_proxy no_proxy";
const SWITCHES: &str = "encrypt use_lockfile use_path_style force_path_style insecure
    use_fips_endpoint use_dualstack_endpoint skip_credentials_validation skip_requesting_account_id
    skip_metadata_api_check skip_region_validation skip_s3_checksum";
const SETS: &str =
    "allowed_account_ids forbidden_account_ids shared_config_files shared_credentials_files";

/// The terms of a role as they were before `assume_role`, each with its name in that. OpenTofu
/// still takes them.
const FLAT_ROLE: [(&str, &str); 8] = [
    ("role_arn", "role_arn"),
    ("session_name", "session_name"),
    ("external_id", "external_id"),
    ("assume_role_duration_seconds", "duration"),
    ("assume_role_policy", "policy"),
    ("assume_role_policy_arns", "policy_arns"),
    ("assume_role_tags", "tags"),
    ("assume_role_transitive_tag_keys", "transitive_tag_keys"),
];

pub(super) fn schema() -> Block {
    let set = || Type::set(Type::String);
    let role = |own: Attributes| {
        let strings = optional(Type::String, "duration policy session_name");
        block([
            required("role_arn"),
            strings,
            optional(set(), "policy_arns"),
            own,
        ])
    };
    let for_keys = [
        optional(Type::String, "external_id source_identity"),
        optional(Type::map(Type::String), "tags"),
        optional(set(), "transitive_tag_keys"),
    ];
    let for_tokens = optional(Type::String, "web_identity_token web_identity_token_file");
    block([
        required("bucket key"),
        optional(Type::String, STRINGS),
        optional(Type::Bool, SWITCHES),
        optional(set(), SETS),
        optional(Type::Number, "max_retries assume_role_duration_seconds"),
        optional(
            Type::map(Type::String),
            "state_tags lock_tags assume_role_tags",
        ),
        optional(
            Type::String,
            "role_arn session_name external_id assume_role_policy",
        ),
        optional(
            set(),
            "assume_role_policy_arns assume_role_transitive_tag_keys",
        ),
        nested(
            "endpoints",
            block([optional(Type::String, "dynamodb iam s3 sso sts")]),
        ),
        nested("assume_role", role(for_keys.concat())),
        nested("assume_role_with_web_identity", role(for_tokens)),
    ])
}

fn nested(name: &'static str, block: Block) -> Attributes {
    let nesting = Nesting::Single;
    let mut attribute = Attribute::nested(NestedType { nesting, block });
    attribute.optional = true;
    vec![(name, attribute)]
}

pub(super) fn read(arguments: Arguments<'_>) -> io::Result<S3> {
    let key = arguments.required("key")?;
    // An empty prefix is not an unset one.
    let prefix = arguments.values.get("workspace_key_prefix");
    let prefix = prefix.and_then(|it| it.as_str()).unwrap_or(DEFAULT_PREFIX);
    if key.split('/').any(str::is_empty) || prefix.starts_with('/') || prefix.ends_with('/') {
        return Err(wrong(
            "key or workspace_key_prefix has a slash at an end, or two in a row",
        ));
    }
    url_path(&key)?;
    let aws = Arc::new(Session::new(config(arguments)?, arguments.environment)?);
    let has_lock_file = arguments.is_on("use_lockfile");
    Ok(S3 {
        bucket: bucket(arguments, &aws)?,
        table: arguments.text("dynamodb_table").map(|name| Table {
            aws: aws.clone(),
            name,
        }),
        key,
        workspace_prefix: prefix.into(),
        state_tags: tags(arguments, "state_tags"),
        lock_tags: tags(arguments, "lock_tags"),
        has_lock_file,
        takes_conditions: (has_lock_file || !aws.has_custom_endpoint("s3")).into(),
        allowed_accounts: arguments.texts("allowed_account_ids"),
        forbidden_accounts: arguments.texts("forbidden_account_ids"),
        account: OnceLock::new(),
        aws,
    })
}

fn tags(arguments: Arguments<'_>, name: &str) -> Option<String> {
    let pairs = arguments.pairs(name).into_iter();
    let pairs = pairs.map(|(key, value)| format!("{}={}", encode(&key), encode(&value)));
    pairs.reduce(|all, pair| format!("{all}&{pair}"))
}

fn bucket(arguments: Arguments<'_>, aws: &Arc<Session>) -> io::Result<Bucket> {
    let name = arguments.required("bucket")?;
    if name.starts_with("arn:") || name.ends_with("--x-s3") {
        return Err(wrong(
            "firma supports neither directory buckets nor ARNs; an access point's alias will do",
        ));
    }
    let [new, old] = ["use_path_style", "force_path_style"].map(|it| (it, arguments.switch(it)));
    let path_style = either(new, old)?.unwrap_or(false);

    let kms = arguments.text("kms_key_id");
    let own = arguments.text_or("sse_customer_key", &["AWS_SSE_CUSTOMER_KEY"]);
    either(
        ("kms_key_id", kms.as_ref()),
        ("sse_customer_key", own.as_ref()),
    )?;
    let own = own
        .map(|it| customer_key("sse_customer_key", &it))
        .transpose()?;
    let mut read_headers = Vec::new();
    // As in Terraform, the keys count only with `encrypt`.
    let mut write_headers = match (arguments.is_on("encrypt"), kms, own) {
        (false, ..) => Vec::new(),
        (true, Some(id), _) => vec![
            ("x-amz-server-side-encryption", "aws:kms".into()),
            ("x-amz-server-side-encryption-aws-kms-key-id", id),
        ],
        (true, None, Some(key)) => {
            read_headers = vec![
                (
                    "x-amz-server-side-encryption-customer-algorithm",
                    "AES256".into(),
                ),
                ("x-amz-server-side-encryption-customer-key", base64(&key)),
                (
                    "x-amz-server-side-encryption-customer-key-md5",
                    base64(&md5(&key)),
                ),
            ];
            read_headers.clone()
        }
        (true, None, None) => vec![("x-amz-server-side-encryption", "AES256".into())],
    };
    write_headers.extend(arguments.text("acl").map(|acl| ("x-amz-acl", acl)));
    Ok(Bucket {
        aws: aws.clone(),
        url: aws.bucket_url(&name, path_style)?,
        name,
        read_headers,
        write_headers,
        sends_sha256: !arguments.is_on("skip_s3_checksum"),
    })
}

fn config(arguments: Arguments<'_>) -> io::Result<Config> {
    let text = |name| arguments.text(name);
    let keys = match (text("access_key"), text("secret_key"), text("token")) {
        (Some(id), Some(secret), token) => Some(Keys { id, secret, token }),
        (None, None, None) => None,
        _ => {
            return Err(wrong(
                "access_key and secret_key need each other, and token needs both",
            ));
        }
    };
    let mut config = Config {
        region: text("region"),
        sts_region: text("sts_region"),
        keys,
        profile: text("profile"),
        config_files: arguments.texts("shared_config_files"),
        credentials_files: arguments.texts("shared_credentials_files"),
        web_identity: (arguments
            .nested("assume_role_with_web_identity")
            .map(web_identity))
        .transpose()?,
        role: last_role(arguments)?,
        fips: arguments.switch("use_fips_endpoint"),
        dual_stack: arguments.switch("use_dualstack_endpoint"),
        skip_metadata: arguments.switch("skip_metadata_api_check"),
        metadata_endpoint: text("ec2_metadata_service_endpoint"),
        metadata_mode: text("ec2_metadata_service_endpoint_mode"),
        ca_bundle: text("custom_ca_bundle"),
        http: options(arguments)?,
        ..Config::default()
    };
    (config.credentials_files).extend(text("shared_credentials_file"));
    if config.config_files.is_empty() {
        (config.config_files).extend(arguments.variable("AWS_SHARED_CONFIG_FILE"));
    }
    for (service, old) in [
        ("s3", "endpoint"),
        ("dynamodb", "dynamodb_endpoint"),
        ("sts", "sts_endpoint"),
        ("sso", ""),
    ] {
        let new = arguments
            .nested("endpoints")
            .and_then(|it| it.text(service));
        let url = either((&format!("endpoints.{service}"), new), (old, text(old)))?;
        config.endpoints.extend(url.map(|url| (service, url)));
    }
    Ok(config)
}

fn options(arguments: Arguments<'_>) -> io::Result<Options> {
    let mut options = Options::default();
    options.retry.retries = arguments.count("max_retries", &[])?.unwrap_or(5);
    options.retry.max_wait = Duration::from_secs(20);
    options.tls.skip_verification = arguments.is_on("insecure");
    options.http_proxy = arguments.text("http_proxy");
    // Terraform's `http_proxy` serves for HTTPS too.
    options.https_proxy = (arguments.text("https_proxy")).or(arguments.text("http_proxy"));
    options.no_proxy = arguments.text("no_proxy");
    Ok(options)
}

/// The role of `assume_role`, or of the flat arguments.
fn last_role(arguments: Arguments<'_>) -> io::Result<Option<Role>> {
    let given = FLAT_ROLE.into_iter().filter_map(|(flat, nested)| {
        let value = arguments.values.get(flat)?;
        (!value.is_null() && value.as_str() != Some("")).then_some((flat, nested, value))
    });
    let given: Vec<_> = given.collect();
    match (arguments.nested("assume_role"), given.first()) {
        (Some(_), Some((flat, ..))) => {
            Err(wrong(format!("assume_role and {flat} exclude each other")))
        }
        (Some(nested), None) => role(nested).map(Some),
        // As in OpenTofu, the other terms mean nothing by themselves.
        (None, _) if arguments.text("role_arn").is_none() => Ok(None),
        (None, _) => {
            let terms = given
                .iter()
                .map(|(_, name, value)| match value.as_number() {
                    Some(seconds) => (*name, Value::string(format!("{seconds}s"))),
                    None => (*name, (*value).clone()),
                });
            let values = &Value::object(terms);
            role(Arguments {
                values,
                ..arguments
            })
            .map(Some)
        }
    }
}

fn role(arguments: Arguments<'_>) -> io::Result<Role> {
    let duration = arguments.text("duration").map(|text| {
        let duration = humantime::parse_duration(&text).ok();
        (duration.and_then(|it| it.as_secs().try_into().ok()))
            .filter(|seconds| (15 * 60..=12 * 3600).contains(seconds))
            .ok_or_else(|| wrong("a role's duration must be from 15m to 12h"))
    });
    let mut role = Role::default()
        .role_arn(arguments.required("role_arn")?)
        .set_role_session_name(arguments.text("session_name"))
        .set_duration_seconds(duration.transpose()?)
        .set_external_id(arguments.text("external_id"))
        .set_source_identity(arguments.text("source_identity"))
        .set_policy(arguments.text("policy").map(|it| it.trim().into()));
    for arn in arguments.texts("policy_arns") {
        role = role.policy_arns(Policy::builder().arn(arn).build());
    }
    for (key, value) in arguments.pairs("tags") {
        let tag = Tag::builder().key(key).value(value).build();
        role = role.tags(tag.map_err(io::Error::other)?);
    }
    let transitive = arguments.texts("transitive_tag_keys").into_iter();
    Ok(transitive.fold(role, Role::transitive_tag_keys))
}

fn web_identity(arguments: Arguments<'_>) -> io::Result<(Role, WebIdentity)> {
    let (token, file) = ("web_identity_token", "web_identity_token_file");
    let identity = either(
        (token, arguments.text(token).map(WebIdentity::Token)),
        (file, arguments.text(file).map(WebIdentity::File)),
    )?;
    let identity = identity.ok_or_else(|| wrong(format!("neither {token} nor {file} is set")))?;
    Ok((role(arguments)?, identity))
}
