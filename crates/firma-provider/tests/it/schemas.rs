//! The schemas of real providers.

use firma_config::address::Mode;
use firma_provider::SchemaError;
use firma_value::Type;
use firma_value::schema::Nesting;

use crate::lab::Rig;

#[tokio::test]
async fn every_type_of_the_large_providers_decodes() {
    for (name, version, at_least) in [
        ("aws", "2.70.0", 500),
        ("aws", "6.46.0", 1500),
        ("azurerm", "2.20.0", 400),
    ] {
        let rig = Rig::real(name, version);
        let schema = rig.start().await.schema().await.unwrap();
        assert!(
            schema.type_names(Mode::Managed).count() >= at_least,
            "{name} {version}"
        );
        for mode in [Mode::Managed, Mode::Data] {
            for type_name in schema.type_names(mode) {
                assert_eq!(schema.resource(mode, type_name).err(), None, "{type_name}");
            }
        }
    }
}

#[tokio::test]
async fn protocol_5_has_flags_versions_and_blocks() {
    let rig = Rig::real("aws", "2.70.0");
    let schema = rig.start().await.schema().await.unwrap();
    let instance = schema.resource(Mode::Managed, "aws_instance").unwrap();
    assert_eq!(instance.version, 1);
    assert!(instance.block.attributes()["ami"].required);
    let zone = &instance.block.attributes()["availability_zone"];
    assert!(zone.optional && zone.computed);
    assert_eq!(
        instance.block.attributes()["tags"].ty,
        Type::map(Type::String)
    );
    let root = &instance.block.blocks()["root_block_device"];
    assert_eq!((root.nesting, root.max_items), (Nesting::List, 1));
    assert_eq!(
        instance.block.blocks()["ebs_block_device"].nesting,
        Nesting::Set
    );
    let database = schema.resource(Mode::Managed, "aws_db_instance").unwrap();
    assert!(database.block.attributes()["password"].sensitive);
    assert!(schema.identity("aws_instance").is_none());
    assert_eq!(
        schema.resource(Mode::Data, "aws_volume_attachment").err(),
        Some(SchemaError::UnknownType)
    );
}

#[tokio::test]
async fn protocol_6_has_nested_attributes() {
    let rig = Rig::real("helm", "3.1.2");
    let schema = rig.start().await.schema().await.unwrap();
    let release = schema
        .resource(Mode::Managed, "helm_release")
        .unwrap()
        .block
        .attributes();
    let set = release["set_sensitive"].nested.as_ref().unwrap();
    assert_eq!(set.nesting, Nesting::List);
    assert!(set.block.attributes()["value"].sensitive);
    assert!(release["set_wo"].write_only && !release["set"].write_only);
}
