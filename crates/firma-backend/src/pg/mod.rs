//! The backend `pg`. Its lock is an advisory one, which ends with the connection.

mod connection;
mod parameters;

use std::io;
use std::sync::Arc;

use firma_state::LockInfo;
use firma_value::Type;
use postgres::error::SqlState;
use postgres::types::ToSql;
use postgres::{Client, Row};

use self::connection::Server;
use crate::DEFAULT_WORKSPACE;
use crate::arguments::{Arguments, wrong};
use crate::backend::Holder;
use crate::kind::{Kind, block, optional};
use crate::remote::{Attempt, Item, Service, Slot, Stored};

pub(crate) const KIND: Kind = Kind {
    name: "pg",
    schema: || {
        let switches = "skip_schema_creation skip_table_creation skip_index_creation";
        block([
            optional(Type::String, "conn_str schema_name table_name index_name"),
            optional(Type::Bool, switches),
        ])
    },
    names_state: "schema_name",
    of_opentofu: &["table_name", "index_name"],
    prepare: |arguments, _| Ok(Holder::Remote(Arc::new(Pg::new(arguments)?))),
};

/// A state's lock is the ID of its row. This one stands in for every state that has no row yet.
const CREATION_LOCK: i64 = -1;
/// Two sessions that create one table collide, in spite of `IF NOT EXISTS`.
const SETUP_LOCK: i64 = -0x66_69_72_6d_61;

struct Pg {
    server: Server,
    schema_name: String,
    table_name: String,
    /// Quoted for SQL, as are the index and the tables.
    schema: String,
    index: String,
    states: String,
    journals: String,
    creates_schema: bool,
    creates_tables: bool,
    creates_index: bool,
}

impl Pg {
    fn new(arguments: Arguments<'_>) -> io::Result<Self> {
        let creates = |name: &str| {
            let skips = arguments.switch_or(name, &format!("PG_{}", name.to_uppercase()));
            skips.map(|it| it != Some(true))
        };
        let address = arguments.text_or("conn_str", &["PG_CONN_STR"]);
        let name = |name: &str, default: &str| {
            let given = arguments.text_or(name, &[&format!("PG_{}", name.to_uppercase())]);
            given.unwrap_or(default.into())
        };
        let quoted = |name: &str| format!("\"{}\"", name.replace('"', "\"\""));
        let schema_name = name("schema_name", "terraform_remote_state");
        let (schema, table_name) = (quoted(&schema_name), name("table_name", "states"));
        Ok(Self {
            server: Server::new(&address.unwrap_or_default(), arguments.environment)?,
            index: quoted(&name("index_name", "states_by_name")),
            states: format!("{schema}.{}", quoted(&table_name)),
            table_name,
            journals: format!("{schema}.firma_journals"),
            schema,
            schema_name,
            creates_schema: creates("skip_schema_creation")?,
            creates_tables: creates("skip_table_creation")?,
            creates_index: creates("skip_index_creation")?,
        })
    }

    /// No workspace has a slash in its name.
    fn row_beside(&self, workspace: &str, what: &str) -> String {
        match self.table_name.as_str() {
            "states" => format!("{workspace}/{what}"),
            table => format!("{table}/{workspace}/{what}"),
        }
    }

    fn connect(&self) -> io::Result<Client> {
        let mut client = self.server.connect()?;
        if self.creates_tables {
            let mut statements = format!(
                "CREATE SEQUENCE IF NOT EXISTS public.global_states_id_seq AS bigint;
                 CREATE TABLE IF NOT EXISTS {} (
                   id bigint PRIMARY KEY DEFAULT nextval('public.global_states_id_seq'),
                   name text UNIQUE, data text);",
                self.states
            );
            if self.creates_index {
                let (index, table) = (&self.index, &self.states);
                statements +=
                    &format!("CREATE UNIQUE INDEX IF NOT EXISTS {index} ON {table} (name);");
            }
            self.create(&mut client, &self.table_name, &statements)?;
        }
        Ok(client)
    }

    /// Asks for no privilege if the table is there.
    fn create(&self, client: &mut Client, table: &str, statements: &str) -> io::Result<()> {
        let sql = "SELECT EXISTS (SELECT FROM pg_class WHERE relnamespace = n.oid AND relname = $2)
                   FROM pg_namespace n WHERE nspname = $1";
        let found = client.query_opt(sql, &[&self.schema_name, &table]);
        let schema = match found.map_err(failed)?.map(|row| row.get(0)) {
            Some(true) => return Ok(()),
            None if self.creates_schema => format!("CREATE SCHEMA IF NOT EXISTS {};", self.schema),
            _ => String::new(),
        };
        let batch = format!("SELECT pg_advisory_xact_lock({SETUP_LOCK}); {schema} {statements}");
        client.batch_execute(&batch).map_err(failed)
    }
}

/// The server's detail is left out, since it may quote a row.
fn failed(error: postgres::Error) -> io::Error {
    let cause = std::error::Error::source(&error).map(|it| format!("{error}: {it}"));
    let text = match error.as_db_error() {
        Some(error) => error.message().to_owned(),
        None => cause.unwrap_or_else(|| error.to_string()),
    };
    let kind = match error.code() {
        Some(&SqlState::INSUFFICIENT_PRIVILEGE) => io::ErrorKind::PermissionDenied,
        Some(&SqlState::UNDEFINED_TABLE) => io::ErrorKind::NotFound,
        _ => io::ErrorKind::Other,
    };
    io::Error::new(kind, text)
}

fn column<'a, T: postgres::types::FromSql<'a>>(row: &'a Row, index: usize) -> io::Result<T> {
    row.try_get(index).map_err(failed)
}

impl Service for Pg {
    fn workspaces(&self) -> io::Result<Vec<String>> {
        let sql = format!("SELECT name FROM {} WHERE name IS NOT NULL", self.states);
        let rows = self.connect()?.query(&sql, &[]).map_err(failed)?;
        rows.iter().map(|row| column(row, 0)).collect()
    }

    fn location(&self, workspace: &str) -> String {
        let (server, schema) = (&self.server.name, &self.schema_name);
        format!("{server}/{schema}.{}/{workspace}", self.table_name)
    }

    fn journal_location(&self, workspace: &str) -> Option<String> {
        let (server, schema) = (&self.server.name, &self.schema_name);
        let row = self.row_beside(workspace, "journal");
        Some(format!("{server}/{schema}.firma_journals/{row}"))
    }

    fn slot(self: Arc<Self>, workspace: &str) -> Box<dyn Slot> {
        Box::new(PgSlot {
            pg: self,
            workspace: workspace.into(),
            client: None,
            lock: None,
        })
    }
}

struct PgSlot {
    pg: Arc<Pg>,
    workspace: String,
    /// It is never replaced, because the lock ends with it.
    client: Option<Client>,
    /// The advisory lock that is held, and its ID for people.
    lock: Option<(i64, String)>,
}

type Values<'a> = &'a [&'a (dyn ToSql + Sync)];

impl PgSlot {
    fn client(&mut self) -> io::Result<&mut Client> {
        let client = self.client.take().map_or_else(|| self.pg.connect(), Ok)?;
        Ok(self.client.insert(client))
    }

    fn row(&mut self, sql: &str, values: Values<'_>) -> io::Result<Option<Row>> {
        self.client()?.query_opt(sql, values).map_err(failed)
    }

    /// The table of an item, and the name of its row.
    fn address(&self, item: Item) -> (String, String) {
        match item {
            Item::State => (self.pg.states.clone(), self.workspace.clone()),
            _ => self.beside(&item.suffix()[1..]),
        }
    }

    fn beside(&self, what: &str) -> (String, String) {
        (
            self.pg.journals.clone(),
            self.pg.row_beside(&self.workspace, what),
        )
    }

    fn create_journals(&mut self) -> io::Result<()> {
        let pg = self.pg.clone();
        let table = &pg.journals;
        let sql = format!("CREATE TABLE IF NOT EXISTS {table} (name text PRIMARY KEY, data text)");
        match pg.creates_tables {
            true => pg.create(self.client()?, "firma_journals", &sql),
            false => Ok(()),
        }
    }

    fn row_id(&mut self) -> io::Result<Option<i64>> {
        let sql = format!("SELECT id::bigint FROM {} WHERE name = $1", self.pg.states);
        let row = self.row(&sql, &[&self.workspace.clone()])?;
        row.map(|row| column(&row, 0)).transpose()
    }

    /// Calls a function on an advisory lock.
    fn advisory(&mut self, function: &str, key: i64) -> io::Result<bool> {
        let row = self.row(&format!("SELECT {function}($1::bigint)"), &[&key])?;
        row.map_or(Ok(false), |row| column(&row, 0))
    }

    fn take(&mut self, key: i64) -> io::Result<bool> {
        self.advisory("pg_try_advisory_lock", key)
    }

    fn release(&mut self, key: i64) -> io::Result<bool> {
        self.advisory("pg_advisory_unlock", key)
    }

    /// The key that is now held. The lock for creation must be free even if there is a row, since
    /// the run that made the row may still be at work.
    fn acquire(&mut self) -> io::Result<Option<i64>> {
        if let Some(id) = self.row_id()? {
            if !self.take(id)? {
                return Ok(None);
            }
            let is_free = self.take(CREATION_LOCK)?;
            self.release(if is_free { CREATION_LOCK } else { id })?;
            return Ok(is_free.then_some(id));
        }
        if !self.take(CREATION_LOCK)? {
            return Ok(None);
        }
        if self.row_id()?.is_none() {
            return Ok(Some(CREATION_LOCK));
        }
        self.release(CREATION_LOCK).map(|_| None)
    }

    /// Lets other workspaces in once this one has a row. For the default workspace Terraform relies
    /// on the lock for creation being kept to the end.
    fn narrow_lock(&mut self) -> io::Result<()> {
        if self.workspace == DEFAULT_WORKSPACE || !matches!(self.lock, Some((CREATION_LOCK, _))) {
            return Ok(());
        }
        if let Some(id) = self.row_id()?
            && self.take(id)?
        {
            self.lock.iter_mut().for_each(|lock| lock.0 = id);
            self.release(CREATION_LOCK)?;
        }
        Ok(())
    }

    /// Says who holds the lock. Terraform does not, so the note starts with the server's process.
    fn sign_in(&mut self, info: &LockInfo) -> io::Result<()> {
        self.create_journals()?;
        let ((table, name), text) = (self.beside("holder"), serde_json::to_string(info)?);
        let sql = format!(
            "INSERT INTO {table} VALUES ($1, pg_backend_pid() || ' ' || $2::text)
             ON CONFLICT (name) DO UPDATE SET data = excluded.data"
        );
        self.row(&sql, &[&name, &text]).map(drop)
    }

    fn holder(&mut self) -> Option<LockInfo> {
        let (table, name) = self.beside("holder");
        let sql = format!(
            "SELECT data FROM {table} WHERE name = $1 AND split_part(data, ' ', 1) IN
             (SELECT pid::text FROM pg_locks WHERE locktype = 'advisory' AND granted)"
        );
        let text: String = column(&self.row(&sql, &[&name]).ok()??, 0).ok()?;
        let mut holder: LockInfo = serde_json::from_str(text.split_once(' ')?.1).ok()?;
        // There is nothing to give to `force-unlock`.
        holder.id.clear();
        Some(holder)
    }
}

impl Slot for PgSlot {
    fn get(&mut self, item: Item) -> io::Result<Option<Stored>> {
        let (table, name) = self.address(item);
        let sql = format!("SELECT coalesce(data, ''), xmin::text FROM {table} WHERE name = $1");
        let row = match self.row(&sql, &[&name]) {
            Err(error) if item != Item::State && error.kind() == io::ErrorKind::NotFound => None,
            row => row?,
        };
        let stored = |row: Row| {
            let (text, version): (String, _) = (column(&row, 0)?, column(&row, 1)?);
            let bytes = text.into_bytes();
            Ok(Stored { bytes, version })
        };
        row.map(stored).transpose()
    }

    fn has(&mut self, item: Item, _: io::Error) -> io::Result<bool> {
        let (table, name) = self.address(item);
        // The size of a table is no secret, and a role may be allowed the names alone.
        let size = self.row("SELECT pg_relation_size($1::text::regclass)", &[&table])?;
        if size.is_some_and(|row| matches!(column(&row, 0), Ok(0_i64))) {
            return Ok(false);
        }
        let sql = format!("SELECT name FROM {table} WHERE name = $1");
        Ok(self.row(&sql, &[&name])?.is_some())
    }

    fn put(&mut self, item: Item, bytes: &[u8], over: Option<&str>) -> io::Result<Option<String>> {
        let ((table, name), text) = (
            self.address(item),
            str::from_utf8(bytes).map_err(io::Error::other)?,
        );
        let row = if let Some(version) = over {
            let sql = format!(
                "UPDATE {table} SET data = $2 WHERE name = $1 AND xmin::text = $3
                 RETURNING xmin::text"
            );
            self.row(&sql, &[&name, &text, &version])
        } else {
            if item != Item::State {
                self.create_journals()?;
            }
            let sql = format!(
                "INSERT INTO {table} (name, data) VALUES ($1, $2) ON CONFLICT (name) DO NOTHING
                 RETURNING xmin::text"
            );
            self.row(&sql, &[&name, &text])
        };
        let row = row.map_err(|error| match error.kind() {
            // It is a table that firma may not create.
            io::ErrorKind::NotFound => io::Error::new(io::ErrorKind::PermissionDenied, error),
            _ => error,
        })?;
        self.narrow_lock()?;
        row.map(|row| column(&row, 0)).transpose()
    }

    fn delete(&mut self, item: Item) -> io::Result<()> {
        let (table, name) = self.address(item);
        let sql = format!("DELETE FROM {table} WHERE name = $1");
        self.row(&sql, &[&name]).map(drop)
    }

    fn lock(&mut self, info: &LockInfo) -> io::Result<Attempt> {
        let Some(key) = self.acquire()? else {
            return Ok(Attempt::Held(self.holder().map(Box::new)));
        };
        self.lock = Some((key, info.id.clone()));
        // The lock works without it.
        let _ = self.sign_in(info);
        Ok(Attempt::Taken(info.id.clone()))
    }

    fn unlock(&mut self, holder: &LockInfo) -> io::Result<bool> {
        match self.lock.take_if(|(_, id)| *id == holder.id) {
            Some((key, _)) => {
                let (table, name) = self.beside("holder");
                let _ = self.row(&format!("DELETE FROM {table} WHERE name = $1"), &[&name]);
                // If the connection is lost, so is the lock.
                Ok(self.release(key).unwrap_or(false))
            }
            // The holder has just died, and the server is about to notice.
            None if holder.id.is_empty() => Ok(false),
            None => Err(wrong(
                "the lock ends with its holder's connection, which pg_terminate_backend can end",
            )),
        }
    }
}
