//! The key provider `external`: a key from a program.

use std::io;

use firma_cloud::arguments::block;
use firma_value::Type;
use firma_value::schema::Attribute;
use serde_json::{Value, json};

use super::{Kind, Provider};
use crate::envelope::bytes_at;
use crate::program::Program;

const MAGIC: &str = "OpenTofu-External-Key-Provider";
const KEYS: &str = "the \"keys\" of the program's answer";

pub(super) const KIND: Kind = Kind {
    name: "external",
    schema: || {
        block([vec![(
            "command",
            Attribute::required(Type::list(Type::String)),
        )]])
    },
    chains: false,
    prepare: |arguments| Ok(Box::new(External(Program::of(arguments, "command")?))),
};

struct External(Program);

impl External {
    /// The key called `name` in the answer to `data`, and the metadata beside it.
    fn ask(&self, name: &str, data: &Value) -> io::Result<(Vec<u8>, Value)> {
        let run = |input: &Value| {
            let answer = self.0.run(MAGIC, input)?;
            let metadata = json!({ "external_data": answer["meta"]["external_data"] });
            Ok((bytes_at(&answer["keys"], name, KEYS)?, metadata))
        };
        let wrapped = json!({ "external_data": data });
        match data {
            // The protocol has `null` here, but OpenTofu before 1.12 sends the object all the
            // same, and a program may count on that.
            Value::Null => run(data).or_else(|error| run(&wrapped).or(Err(error))),
            _ => run(&wrapped),
        }
    }
}

impl Provider for External {
    fn issue(&self, _: Option<&[u8]>) -> io::Result<(Vec<u8>, Value)> {
        self.ask("encryption_key", &Value::Null)
    }

    fn recover(&self, metadata: &Value, _: Option<&[u8]>) -> io::Result<Vec<u8>> {
        Ok(self.ask("decryption_key", &metadata["external_data"])?.0)
    }

    fn needs_metadata(&self) -> bool {
        false
    }
}
