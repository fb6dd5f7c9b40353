//! The calls, and their names in each protocol.

/// A major version of the plugin protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Protocol {
    V5 = 5,
    V6 = 6,
}

impl Protocol {
    pub(crate) fn from_number(number: u32) -> Option<Self> {
        match number {
            5 => Some(Self::V5),
            6 => Some(Self::V6),
            _ => None,
        }
    }
}

/// A gRPC method of a provider.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Call {
    v5: &'static str,
    v6: &'static str,
}

macro_rules! call {
    ($both:literal) => {
        call!($both, $both)
    };
    ($v5:literal, $v6:literal) => {
        Call {
            v5: concat!("/tfplugin5.Provider/", $v5),
            v6: concat!("/tfplugin6.Provider/", $v6),
        }
    };
}

impl Call {
    pub(crate) const SCHEMA: Self = call!("GetSchema", "GetProviderSchema");
    pub(crate) const IDENTITY_SCHEMAS: Self = call!("GetResourceIdentitySchemas");
    pub(crate) const VALIDATE_PROVIDER: Self =
        call!("PrepareProviderConfig", "ValidateProviderConfig");
    pub(crate) const VALIDATE_RESOURCE: Self =
        call!("ValidateResourceTypeConfig", "ValidateResourceConfig");
    pub(crate) const VALIDATE_DATA: Self =
        call!("ValidateDataSourceConfig", "ValidateDataResourceConfig");
    pub(crate) const CONFIGURE: Self = call!("Configure", "ConfigureProvider");
    pub(crate) const UPGRADE: Self = call!("UpgradeResourceState");
    pub(crate) const UPGRADE_IDENTITY: Self = call!("UpgradeResourceIdentity");
    pub(crate) const READ: Self = call!("ReadResource");
    pub(crate) const PLAN: Self = call!("PlanResourceChange");
    pub(crate) const APPLY: Self = call!("ApplyResourceChange");
    pub(crate) const IMPORT: Self = call!("ImportResourceState");
    pub(crate) const VALIDATE_LIST: Self = call!("ValidateListResourceConfig");
    pub(crate) const LIST: Self = call!("ListResource");
    pub(crate) const MOVE: Self = call!("MoveResourceState");
    pub(crate) const GENERATE_CONFIG: Self = call!("GenerateResourceConfig");
    pub(crate) const READ_DATA: Self = call!("ReadDataSource");
    pub(crate) const FUNCTION: Self = call!("CallFunction");
    pub(crate) const VALIDATE_EPHEMERAL: Self = call!("ValidateEphemeralResourceConfig");
    pub(crate) const OPEN_EPHEMERAL: Self = call!("OpenEphemeralResource");
    pub(crate) const RENEW_EPHEMERAL: Self = call!("RenewEphemeralResource");
    pub(crate) const CLOSE_EPHEMERAL: Self = call!("CloseEphemeralResource");
    pub(crate) const VALIDATE_ACTION: Self = call!("ValidateActionConfig");
    pub(crate) const PLAN_ACTION: Self = call!("PlanAction");
    pub(crate) const INVOKE_ACTION: Self = call!("InvokeAction");
    pub(crate) const STOP: Self = call!("Stop", "StopProvider");

    pub(crate) fn path(self, protocol: Protocol) -> &'static str {
        match protocol {
            Protocol::V5 => self.v5,
            Protocol::V6 => self.v6,
        }
    }

    /// The method's name, for messages.
    pub(crate) fn name(self, protocol: Protocol) -> &'static str {
        let path = self.path(protocol);
        path.rsplit_once('/').map_or(path, |(_, name)| name)
    }
}
