//! From the blocks of the configuration to ciphers. Only blocks that are used are evaluated.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::{io, iter};

use firma_cloud::arguments::{Arguments, block, optional};
use firma_config::encryption::{Declared, Settings, Target, without_source};
use firma_config::{Early, Files, LoadOptions, load_encryption};
use firma_environment::Environment;
use firma_syntax::{Body, Diagnostic, Diagnostics, Expected, Expr, Span};
use firma_value::schema::Attribute;
use firma_value::{Type, Value, convert};

use crate::keys::{KINDS, Keys, Source};
use crate::method::{Algorithm, Method};
use crate::program::Program;
use crate::{Cipher, Encryption};

const INVALID: &str = "Invalid encryption configuration";
const UNENCRYPTED: &str = "unencrypted";
/// Each link costs a derivation, and a frame of the stack.
const LONGEST_CHAIN: usize = 32;

impl Encryption {
    /// What the root module in `files` and `TF_ENCRYPTION` ask for. No key is fetched yet.
    pub fn load(files: &dyn Files, options: &LoadOptions<'_>) -> Result<Self, Diagnostics> {
        let loaded = load_encryption(files, options, |settings, early| {
            let setup = Setup {
                settings,
                early,
                environment: &options.environment,
                methods: BTreeMap::new(),
                warnings: Diagnostics::new(),
            };
            setup.encryption()
        });
        Ok(loaded?.unwrap_or_default())
    }
}

struct Setup<'a> {
    settings: &'a Settings,
    early: &'a Early<'a>,
    environment: &'a Environment,
    /// Those that are ready, so that all who use one share its keys.
    methods: BTreeMap<&'a str, Arc<Method>>,
    warnings: Diagnostics,
}

impl<'a> Setup<'a> {
    fn encryption(mut self) -> Result<Encryption, Diagnostics> {
        let settings = self.settings;
        for method in (settings.methods.values()).filter(|it| &*it.type_name == UNENCRYPTED) {
            let detail = "With it, a state or a plan that anyone could have written may be read.";
            let warning = Diagnostic::warning("Unencrypted method configured", detail);
            (self.warnings).push(
                warning
                    .at(&method.span)
                    .hint("Remove it after the migration."),
            );
        }
        let mut remotes = BTreeMap::new();
        for (name, target) in &settings.remotes {
            remotes.insert(name.clone(), self.cipher(Some(target))?);
        }
        Ok(Encryption {
            state: self.cipher(settings.state.as_ref())?,
            plan: self.cipher(settings.plan.as_ref())?,
            remote_default: self.cipher(settings.remote_default.as_ref())?,
            remotes,
            warnings: without_source(self.warnings),
        })
    }

    fn cipher(&mut self, target: Option<&'a Target>) -> Result<Cipher, Diagnostics> {
        let is_enforced = target.is_some_and(|it| it.enforced);
        let mut methods = Vec::new();
        for target in iter::successors(target, |it| it.fallback.as_deref()) {
            let address = target.method.as_deref().ok_or_else(|| {
                let detail = "This block has no method, here or in TF_ENCRYPTION.";
                Diagnostic::error(INVALID, detail).at(&target.span)
            })?;
            let declared = declared(&self.settings.methods, address, &target.span)?;
            if is_enforced && &*declared.type_name == UNENCRYPTED {
                let detail = format!("{address} cannot be used where enforced is set.");
                let error = Diagnostic::error("Unencrypted method is forbidden", detail);
                return Err(error.at(&target.span).into());
            }
            methods.push(match self.method(address, declared) {
                Ok(method) => method,
                // As in OpenTofu, nobody needs the old key once no file has it.
                Err(errors) if !methods.is_empty() => {
                    Method::unusable(&without_source(errors)).into()
                }
                Err(errors) => return Err(errors),
            });
        }
        Ok(Cipher::new(methods))
    }

    fn method(
        &mut self,
        address: &'a str,
        declared: &Declared,
    ) -> Result<Arc<Method>, Diagnostics> {
        if let Some(known) = self.methods.get(address) {
            return Ok(known.clone());
        }
        let (keys, body) = match &*declared.type_name {
            UNENCRYPTED => (None, declared.body.clone()),
            _ => self.take_keys(&declared.body, "keys", &[])?,
        };
        let algorithm = match &*declared.type_name {
            UNENCRYPTED => self
                .early
                .decode(&body, &block([]))
                .map(|_| Algorithm::Unencrypted)?,
            "aes_gcm" if keys.is_none() => {
                return Err(invalid(address, declared, "keys is not set"));
            }
            "aes_gcm" => {
                let values = self
                    .early
                    .decode(&body, &block([optional(Type::Dynamic, "aad")]))?;
                let aad = bytes(&values, "aad").map_err(|it| invalid(address, declared, it))?;
                Algorithm::AesGcm {
                    aad: aad.unwrap_or_default(),
                }
            }
            "external" => {
                let names = ["encrypt_command", "decrypt_command"];
                let schema = names.map(|it| (it, Attribute::required(Type::list(Type::String))));
                let values = self.early.decode(&body, &block([schema.into()]))?;
                let [encrypt, decrypt] = names.map(|name| {
                    Program::of(self.arguments(&values), name)
                        .map_err(|it| invalid(address, declared, it))
                });
                Algorithm::External {
                    encrypt: encrypt?,
                    decrypt: decrypt?,
                }
            }
            _ => {
                return Err(unknown(
                    "method",
                    declared,
                    &["aes_gcm", "external", UNENCRYPTED],
                ));
            }
        };
        let method = Arc::new(Method::new(address, algorithm, keys));
        self.methods.insert(address, method.clone());
        Ok(method)
    }

    /// The keys in the argument `name`, and the rest of `body`. `users` are the key providers that
    /// wait for them.
    fn take_keys(
        &self,
        body: &Body,
        name: &str,
        users: &[&str],
    ) -> Result<(Option<Keys>, Body), Diagnostics> {
        let expected = Expected {
            optional: &[name],
            ..Expected::NOTHING
        };
        let mut found = Diagnostics::new();
        let (content, rest) = body.partial_content(&expected, &mut found);
        let argument = found.into_result(content.attribute(name))?;
        let keys = argument.map_or(Ok(None), |it| self.keys(&it.expr, users))?;
        Ok((keys, rest))
    }

    fn keys(&self, expr: &Expr, users: &[&str]) -> Result<Option<Keys>, Diagnostics> {
        let value = self.early.keys(expr)?;
        if value.is_null() {
            return Ok(None);
        }
        if let Some(address) = value.as_str().filter(|it| it.starts_with("key_provider.")) {
            return Ok(Some(Keys::Provided(
                self.source(address, &expr.span, users)?,
            )));
        }
        match (
            bytes(&value, "encryption_key"),
            bytes(&value, "decryption_key"),
        ) {
            (Ok(Some(encryption)), Ok(decryption)) => Ok(Some(Keys::Given {
                encryption,
                decryption,
            })),
            _ => {
                let detail = "This must be key_provider.TYPE.NAME, or an object whose \
                              encryption_key and decryption_key are lists of bytes.";
                Err(Diagnostic::error(INVALID, detail).at(&expr.span).into())
            }
        }
    }

    fn source(&self, address: &str, span: &Span, users: &[&str]) -> Result<Source, Diagnostics> {
        let declared = declared(&self.settings.key_providers, address, span)?;
        if users.contains(&address) || users.len() >= LONGEST_CHAIN {
            let reason = format!("the chain leads back to it, or has over {LONGEST_CHAIN} links");
            return Err(invalid(address, declared, reason));
        }
        let Some(kind) = KINDS.iter().find(|it| it.name == &*declared.type_name) else {
            let names: Vec<_> = KINDS.iter().map(|it| it.name).collect();
            return Err(unknown("key_provider", declared, &names));
        };
        let (chain, body) = match kind.chains {
            true => self.take_keys(&declared.body, "chain", &[users, &[address]].concat())?,
            false => (None, declared.body.clone()),
        };
        let values = self.early.decode(&body, &(kind.schema)())?;
        let entries = values.entries().into_iter().flatten();
        let entries = entries.map(|(name, it)| (name.clone(), it.clone()));
        let values = Value::object(entries.chain([("chain".into(), chain.is_some().into())]));
        let provider = (kind.prepare)(self.arguments(&values));
        Ok(Source {
            address: address.into(),
            name: declared.alias.as_deref().unwrap_or(address).into(),
            provider: provider.map_err(|it| invalid(address, declared, it))?,
            chain: chain.map(Box::new),
        })
    }

    fn arguments<'v>(&'v self, values: &'v Value) -> Arguments<'v> {
        let environment = self.environment;
        Arguments {
            values,
            environment,
        }
    }
}

fn declared<'a>(
    all: &'a BTreeMap<String, Declared>,
    address: &str,
    span: &Span,
) -> Result<&'a Declared, Diagnostic> {
    all.get(address).ok_or_else(|| {
        let detail = format!("No block declares {address}, here or in TF_ENCRYPTION.");
        Diagnostic::error(INVALID, detail)
            .at(span)
            .suggesting(address, all.keys())
    })
}

/// The list of bytes that `object` may have under `name`.
fn bytes(object: &Value, name: &str) -> io::Result<Option<Vec<u8>>> {
    let Some(value) = object.get(name).filter(|it| !it.is_null()) else {
        return Ok(None);
    };
    let list = convert(value, &Type::list(Type::Number)).ok();
    let byte = |it: &Value| u8::try_from(it.as_number()?.to_i64()?).ok();
    let bytes = list.and_then(|it| it.elements()?.iter().map(byte).collect());
    let invalid = || io::Error::other(format!("{name} must be a list of numbers from 0 to 255"));
    bytes.map(Some).ok_or_else(invalid)
}

fn invalid(address: &str, declared: &Declared, reason: impl std::fmt::Display) -> Diagnostics {
    let detail = format!("Cannot use {address}: {reason}.");
    Diagnostic::error(INVALID, detail).at(&declared.span).into()
}

fn unknown(keyword: &str, declared: &Declared, names: &[&str]) -> Diagnostics {
    let (name, all) = (&declared.type_name, names.join(", "));
    let detail = format!("There is no {keyword} of the type {name:?}. The types are {all}.");
    Diagnostic::error(INVALID, detail).at(&declared.span).into()
}
