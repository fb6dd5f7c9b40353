//! The backend `remote` and the `cloud` block, which keep states in the workspaces of HCP
//! Terraform. Nothing is run on its machines.

mod api;
mod organization;
mod selection;
mod slot;

use std::io;
use std::sync::Arc;

use firma_install::Locations;
use firma_state::TERRAFORM_VERSION;
use firma_value::Type;

use self::api::{Api, text};
use self::organization::{Organization, takes_our_states};
use self::selection::Selection;
use self::slot::Workspace;
use crate::Purpose;
use crate::arguments::{Arguments, wrong};
use crate::backend::Holder;
use crate::kind::{Kind, block, nested, optional, required};
use crate::remote::{Service, Slot};

const USUAL_HOST: &str = "app.terraform.io";

pub(crate) const REMOTE: Kind = Kind {
    name: "remote",
    schema: || {
        let arguments = block([
            required("organization"),
            optional(Type::String, "hostname token"),
        ]);
        arguments.with_block(
            "workspaces",
            nested([optional(Type::String, "name prefix")]),
        )
    },
    names_state: "organization",
    of_opentofu: &[],
    prepare: |arguments, locations| Ok(Holder::Remote(Arc::new(of_remote(arguments, locations)?))),
};

pub(crate) const CLOUD: Kind = Kind {
    name: firma_config::Backend::CLOUD,
    schema: || {
        let workspaces = nested([
            optional(Type::String, "name project"),
            optional(Type::Dynamic, "tags"),
        ]);
        block([optional(Type::String, "hostname organization token")])
            .with_block("workspaces", workspaces)
    },
    names_state: "organization",
    of_opentofu: &[],
    prepare: |arguments, locations| Ok(Holder::Remote(Arc::new(of_cloud(arguments, locations)?))),
};

fn of_remote(arguments: Arguments<'_>, locations: &Locations) -> io::Result<Organization> {
    let (host, name) = (
        arguments.text("hostname"),
        arguments.required("organization")?,
    );
    let services = &["tfe.v2.1", "state.v2", "tfe.v2"];
    organization(
        arguments,
        locations,
        (host, services),
        name,
        Selection::of_remote(arguments)?,
    )
}

fn of_cloud(arguments: Arguments<'_>, locations: &Locations) -> io::Result<Organization> {
    let host = arguments.text_or("hostname", &["TF_CLOUD_HOSTNAME"]);
    let name = arguments.text_or("organization", &["TF_CLOUD_ORGANIZATION"]);
    let name =
        name.ok_or_else(|| wrong("neither organization nor TF_CLOUD_ORGANIZATION is set"))?;
    let project = arguments
        .nested("workspaces")
        .and_then(|it| it.text("project"));
    Ok(Organization {
        project: project.or(arguments.variable("TF_CLOUD_PROJECT")),
        imposed: arguments.variable("TF_WORKSPACE"),
        ..organization(
            arguments,
            locations,
            (host, &["tfe.v2"]),
            name,
            Selection::of_cloud(arguments)?,
        )?
    })
}

fn organization(
    arguments: Arguments<'_>,
    locations: &Locations,
    (host, services): (Option<String>, &'static [&'static str]),
    name: String,
    selection: Selection,
) -> io::Result<Organization> {
    let host = host.unwrap_or(USUAL_HOST.into());
    Ok(Organization {
        api: Api::new(locations, host, arguments.text("token"), services)?,
        name,
        selection,
        project: None,
        imposed: None,
        is_forced_local: arguments.variable("TF_FORCE_LOCAL_BACKEND").is_some(),
        run: arguments.variable("TFE_RUN_ID"),
        seen: Default::default(),
    })
}

impl Service for Organization {
    fn has_workspaces(&self) -> bool {
        self.given_workspace().is_none()
    }

    fn given_workspace(&self) -> Option<&str> {
        match &self.selection {
            Selection::One { known_as, .. } => Some(known_as),
            _ => None,
        }
    }

    fn workspaces(&self) -> io::Result<Vec<String>> {
        if let Selection::One { name, .. } = &self.selection {
            return self.find(name).map(|_| Vec::new());
        }
        let names = self.list(None)?.into_iter();
        Ok(names.filter_map(|it| self.short_name(&it)).collect())
    }

    fn full_name(&self, workspace: &str) -> Option<String> {
        Some(self.selection.full_name(workspace))
    }

    fn short_name(&self, full_name: &str) -> Option<String> {
        self.selection.short_name(full_name)
    }

    fn establish(&self, workspace: &str) -> io::Result<()> {
        self.provide(&self.selection.full_name(workspace)).map(drop)
    }

    fn objection(&self, workspace: &str, purpose: Purpose) -> io::Result<Option<String>> {
        let name = self.selection.full_name(workspace);
        let found = match (self.find(&name)?, purpose) {
            (Some(found), Purpose::Run | Purpose::Edit) => found,
            (Some(_), Purpose::Read) => return Ok(None),
            (None, Purpose::Edit) => return Ok(None),
            (None, Purpose::Run | Purpose::Read) => return Err(self.absent(&name)),
        };
        let Some(mode) = self.remote_mode(&found)? else {
            return Ok(None);
        };
        let asked = text(&found, "terraform-version");
        Ok(match purpose {
            Purpose::Read => None,
            Purpose::Run => Some(format!(
                "The workspace {name:?} has the execution mode {mode:?}. firma runs only on this \
                 machine, and without the workspace's variables, policies and approvals."
            )),
            Purpose::Edit => asked.filter(|it| !takes_our_states(it)).map(|asked| {
                format!(
                    "The runs of the workspace {name:?} use Terraform {asked:?}, and firma writes \
                     the states of {TERRAFORM_VERSION}."
                )
            }),
        })
    }

    fn location(&self, workspace: &str) -> String {
        let name = self.selection.full_name(workspace);
        format!("{}/{}/{name}", self.api.host, self.name)
    }

    fn journal_location(&self, _: &str) -> Option<String> {
        None
    }

    fn slot(self: Arc<Self>, workspace: &str) -> Box<dyn Slot> {
        let name = self.selection.full_name(workspace);
        Box::new(Workspace::new(self, name))
    }
}
