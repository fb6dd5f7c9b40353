//! The arguments by which a block says how to reach AWS.

use std::io;
use std::time::Duration;

use firma_http::Options;
use firma_value::{Type, Value};

use super::{Config, Keys, Policy, Role, Tag, WebIdentity};
use crate::arguments::{Arguments, Attributes, block, either, nested, optional, required, wrong};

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

/// `assume_role` and `assume_role_with_web_identity`. `web_role_arn` is the latter's `role_arn`.
pub fn role_attributes(web_role_arn: Attributes) -> Attributes {
    let set = || Type::set(Type::String);
    let role = |own: Attributes| {
        let strings = optional(Type::String, "duration policy session_name");
        block([strings, optional(set(), "policy_arns"), own])
    };
    let for_keys = [
        required("role_arn"),
        optional(Type::String, "external_id source_identity"),
        optional(Type::map(Type::String), "tags"),
        optional(set(), "transitive_tag_keys"),
    ];
    let for_tokens = optional(Type::String, "web_identity_token web_identity_token_file");
    [
        nested("assume_role", role(for_keys.concat())),
        nested(
            "assume_role_with_web_identity",
            role([web_role_arn, for_tokens].concat()),
        ),
    ]
    .concat()
}

impl Config {
    /// What the arguments say that the backend `s3` and the key provider `aws_kms` share.
    pub fn of(arguments: Arguments<'_>) -> io::Result<Self> {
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
        let mut config = Self {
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
            ..Self::default()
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
