//! The arguments of the backend `s3`.

use std::io;
use std::sync::{Arc, OnceLock};

use firma_cloud::arguments::nested;
use firma_cloud::aws::{Config, Session, role_attributes};
use firma_cloud::encode;
use firma_value::Type;
use firma_value::schema::Block;

use super::{Bucket, DEFAULT_PREFIX, S3, Table};
use crate::arguments::{Arguments, either, url_path, wrong};
use crate::digest::{base64, customer_key, md5};
use crate::kind::{block, optional, required};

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

pub(super) fn schema() -> Block {
    let set = || Type::set(Type::String);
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
        role_attributes(required("role_arn")),
    ])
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
    let aws = Arc::new(Session::new(Config::of(arguments)?, arguments.environment)?);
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
