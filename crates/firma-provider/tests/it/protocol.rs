//! What protocol 6.11 has added, which no provider of the lab speaks. The server here is written
//! from the numbers of the protocol's fields.

use std::cell::RefCell;

use firma_config::address::ProviderSource;
use firma_environment::Environment;
use firma_provider::contract::{check_compatible, check_plan, planned_data};
use firma_provider::{Factory, PlanRequest, PluginFactory, PluginSettings, running_providers};
use firma_value::{Value, msgpack};
use prost::Message;
use prost::bytes::Bytes;
use tokio::net::UnixListener;

use crate::steps::Resource;

const SOURCE: &str = "example.test/our_team/disk";

#[derive(Clone, Message)]
struct Asked {
    #[prost(message, required, tag = "3")]
    proposed: Packed,
    #[prost(message, required, tag = "4")]
    config: Packed,
    #[prost(bytes = "vec", tag = "7")]
    capabilities: Vec<u8>,
    #[prost(bytes = "vec", tag = "9")]
    planned_private: Vec<u8>,
}

#[derive(Clone, Message)]
struct Packed {
    #[prost(bytes = "vec", tag = "1")]
    msgpack: Vec<u8>,
}

/// A field of bytes, or an embedded message. None here has 128 bytes.
fn field(tag: u8, content: &[u8]) -> Vec<u8> {
    [
        &[
            tag << 3 | 2,
            i8::try_from(content.len()).unwrap().cast_unsigned(),
        ],
        content,
    ]
    .concat()
}

fn number(tag: u8, value: u8) -> Vec<u8> {
    vec![tag << 3, value]
}

/// The type `disk`, with a list of `part` blocks that is computed, and one of `label` that is not.
fn schemas() -> Vec<u8> {
    let size = [
        field(1, b"size"),
        field(2, br#""number""#),
        number(5, 1),
        number(6, 1),
    ];
    let list = |name: &[u8], is_computed| {
        let block = [field(2, &size.concat()), number(8, is_computed)].concat();
        field(
            3,
            &[field(1, name), field(2, &block), number(3, 2)].concat(),
        )
    };
    let schema = field(2, &[list(b"part", 1), list(b"label", 0)].concat());
    field(2, &[field(1, b"disk"), field(2, &schema)].concat())
}

/// Answers each plan with `planned`, and notes what it was asked.
async fn serve(listener: UnixListener, planned: &RefCell<Vec<u8>>, asked: &RefCell<Vec<Asked>>) {
    let (stream, _) = listener.accept().await.unwrap();
    let mut connection = h2::server::handshake(stream).await.unwrap();
    let (sender, mut calls) = tokio::sync::mpsc::unbounded_channel();
    let accepting = async {
        while let Some(Ok(call)) = connection.accept().await {
            sender.send(call).unwrap();
        }
    };
    let answering = async {
        while let Some((request, mut respond)) = calls.recv().await {
            let (head, mut body) = request.into_parts();
            let mut received = Vec::new();
            while let Some(chunk) = body.data().await {
                received.extend(chunk.unwrap());
            }
            let answer = match head.uri.path().rsplit('/').next().unwrap() {
                "GetProviderSchema" => schemas(),
                "PlanResourceChange" => {
                    asked
                        .borrow_mut()
                        .push(Asked::decode(&received[5..]).unwrap());
                    field(1, &field(1, &planned.borrow()))
                }
                _ => Vec::new(),
            };
            let length = u32::try_from(answer.len()).unwrap().to_be_bytes();
            let mut out = respond
                .send_response(http::Response::new(()), false)
                .unwrap();
            out.send_data(Bytes::from([&[0], &length[..], &answer].concat()), false)
                .unwrap();
            let status = ("grpc-status".try_into().unwrap(), 0.into());
            out.send_trailers(http::HeaderMap::from_iter([status]))
                .unwrap();
        }
    };
    tokio::join!(accepting, answering);
}

#[tokio::test]
async fn a_provider_may_fill_in_computed_blocks_and_gets_its_planned_private_data_back() {
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("socket");
    let listener = UnixListener::bind(&socket).unwrap();
    let entry = serde_json::json!({ SOURCE: {
        "Protocol": "grpc", "ProtocolVersion": 6, "Addr": { "Network": "unix", "String": socket },
    }});
    let environment = Environment::new(
        folder.path(),
        [("TF_REATTACH_PROVIDERS", entry.to_string())],
    );
    let running = running_providers(&environment).unwrap();
    let factory = PluginFactory::new([], &PluginSettings::new(environment)).attaching(running);
    let (answer, asked) = Default::default();

    let client = async {
        let source: ProviderSource = SOURCE.parse().unwrap();
        let provider = factory.start(&source).await.unwrap();
        let disk = Resource::new(&*provider, "disk").await;
        let (block, ty, prior) = (&disk.block, disk.block.implied_type(), disk.absent());
        let (empty, filled) = (disk.config("{}"), disk.config(r#"{"part": [{"size": 1}]}"#));
        RefCell::replace(&answer, msgpack::encode(&filled, ty).unwrap());
        let request = PlanRequest {
            type_name: "disk",
            prior: &prior,
            proposed: &empty,
            config: &empty,
            planned_private: b"earlier",
        };
        let planned = provider.plan(&disk.operation, request).await.value.unwrap();

        let Asked {
            proposed,
            config,
            capabilities,
            planned_private,
        } = RefCell::<Vec<_>>::take(&asked).remove(0);
        assert_eq!(planned_private, b"earlier");
        assert_eq!(
            capabilities,
            [number(2, 1), number(3, 1), number(4, 1)].concat()
        );
        let parts = ty.attribute("part").unwrap();
        let open = empty
            .with_attribute("part", Value::null(parts.clone()))
            .unwrap();
        for sent in [proposed, config] {
            assert_eq!(msgpack::decode(&sent.msgpack, ty).unwrap(), open);
        }

        let is_valid =
            |config, planned| check_plan(block, &prior.value, config, planned).is_empty();
        let unknown = planned_data(block, &empty);
        let labelled = disk.config(r#"{"label": [{}]}"#);
        assert!(unknown.get("part").unwrap().is_unknown());
        assert!(is_valid(&empty, &planned.object.value) && is_valid(&empty, &unknown));
        assert!(!is_valid(&empty, &open) && !is_valid(&empty, &labelled));
        assert!(!is_valid(&filled, &unknown) && !is_valid(&filled, &empty));
        assert_eq!(check_compatible(block, &unknown, &filled), []);
    };
    tokio::select! {
        () = client => {}
        () = serve(listener, &answer, &asked) => panic!("the connection has ended"),
    }
}
