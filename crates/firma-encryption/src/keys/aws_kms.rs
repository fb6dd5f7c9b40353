//! The key provider `aws_kms`: a data key that AWS KMS makes and wraps.

use std::io;
use std::sync::OnceLock;

use firma_cloud::arguments::{Arguments, block, either, optional, required, wrong};
use firma_cloud::aws::{Config, Session, role_attributes};
use firma_value::Type;
use firma_value::schema::{Block, NestedBlock, Nesting};
use serde_json::{Value, json};

use super::{ANSWER, Kind, METADATA, Provider, post};
use crate::envelope::{base64, bytes_at};

const WEB_IDENTITY: &str = "assume_role_with_web_identity";

pub(super) const KIND: Kind = Kind {
    name: "aws_kms",
    schema,
    chains: false,
    prepare: |arguments| Ok(Box::new(Kms::new(arguments)?)),
};

fn schema() -> Block {
    let strings = "region sts_region access_key secret_key token profile retry_mode
        ec2_metadata_service_endpoint ec2_metadata_service_endpoint_mode custom_ca_bundle
        http_proxy https_proxy no_proxy";
    let switches = "insecure use_fips_endpoint use_dualstack_endpoint skip_metadata_api_check
        skip_credentials_validation skip_requesting_account_id";
    let lists = "allowed_account_ids forbidden_account_ids shared_config_files
        shared_credentials_files";
    let arguments = block([
        required("kms_key_id key_spec"),
        optional(Type::String, strings),
        optional(Type::Bool, switches),
        optional(Type::list(Type::String), lists),
        optional(Type::Number, "max_retries"),
        role_attributes(optional(Type::String, "role_arn")),
    ]);
    let endpoints = block([optional(Type::String, "iam sts")]);
    arguments.with_block("endpoints", NestedBlock::new(Nesting::Single, endpoints))
}

struct Kms {
    aws: Session,
    key_id: String,
    key_spec: String,
    allowed_accounts: Vec<String>,
    forbidden_accounts: Vec<String>,
    account: OnceLock<String>,
}

impl Kms {
    fn new(arguments: Arguments<'_>) -> io::Result<Self> {
        let key_spec = arguments.required("key_spec")?;
        if !matches!(&*key_spec, "AES_128" | "AES_256") {
            return Err(wrong("key_spec must be AES_128 or AES_256"));
        }
        let [allowed, forbidden] = ["allowed_account_ids", "forbidden_account_ids"]
            .map(|name| (name, arguments.texts(name)));
        either(
            (allowed.0, allowed.1.first()),
            (forbidden.0, forbidden.1.first()),
        )?;
        let values = &with_web_variables(arguments).unwrap_or_else(|| arguments.values.clone());
        let config = Config::of(Arguments {
            values,
            ..arguments
        })?;
        Ok(Self {
            aws: Session::new(config, arguments.environment)?,
            key_id: arguments.required("kms_key_id")?,
            key_spec,
            allowed_accounts: allowed.1,
            forbidden_accounts: forbidden.1,
            account: OnceLock::new(),
        })
    }

    fn call(&self, action: &str, mut body: Value) -> io::Result<Value> {
        let (allowed, forbidden) = (&self.allowed_accounts, &self.forbidden_accounts);
        if self.account.get().is_none() && !(allowed.is_empty() && forbidden.is_empty()) {
            _ = self
                .account
                .set(self.aws.permitted_account(allowed, forbidden)?);
        }
        body["KeyId"] = json!(self.key_id);
        let request = post(
            self.aws.endpoint("kms")?,
            "application/x-amz-json-1.1",
            &body,
        );
        let request = request.header("X-Amz-Target", format!("TrentService.{action}"));
        firma_cloud::json(&self.aws.send("kms", request)?)
    }
}

/// The arguments, with what those of a web identity leave to the environment filled in.
fn with_web_variables(arguments: Arguments<'_>) -> Option<firma_value::Value> {
    let web = arguments.nested(WEB_IDENTITY)?;
    let mut variables = vec![
        ("role_arn", "AWS_ROLE_ARN"),
        ("session_name", "AWS_ROLE_SESSION_NAME"),
    ];
    if (web
        .text("web_identity_token")
        .or(web.text("web_identity_token_file")))
    .is_none()
    {
        variables.push(match web.variable("AWS_WEB_IDENTITY_TOKEN") {
            Some(_) => ("web_identity_token", "AWS_WEB_IDENTITY_TOKEN"),
            None => ("web_identity_token_file", "AWS_WEB_IDENTITY_TOKEN_FILE"),
        });
    }
    let mut filled = web.values.clone();
    for (name, variable) in variables {
        let text = web.text_or(name, &[variable]).unwrap_or_default();
        filled = filled.with_attribute(name, firma_value::Value::string(text))?;
    }
    arguments.values.with_attribute(WEB_IDENTITY, filled)
}

impl Provider for Kms {
    fn issue(&self, _: Option<&[u8]>) -> io::Result<(Vec<u8>, Value)> {
        let answer = self.call("GenerateDataKey", json!({ "KeySpec": self.key_spec }))?;
        let wrapped = base64(bytes_at(&answer, "CiphertextBlob", ANSWER)?);
        let key = bytes_at(&answer, "Plaintext", ANSWER)?;
        Ok((key, json!({ "ciphertext_blob": wrapped })))
    }

    fn recover(&self, metadata: &Value, _: Option<&[u8]>) -> io::Result<Vec<u8>> {
        let wrapped = base64(bytes_at(metadata, "ciphertext_blob", METADATA)?);
        let answer = self.call("Decrypt", json!({ "CiphertextBlob": wrapped }))?;
        bytes_at(&answer, "Plaintext", ANSWER)
    }
}
