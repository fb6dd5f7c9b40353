//! Functions on blocks of IP addresses in CIDR notation.

mod block;

use firma_value::{Number, Type, Value};

use super::call::{Call, failed, invalid};
use super::signature::{Function, Outcome, number, string, textual};
use block::Block;

pub(super) fn functions() -> Vec<Function> {
    let subnet = [string("prefix"), number("newbits"), number("netnum")];
    let pair = [
        string("containing_prefix"),
        string("contained_ip_or_prefix"),
    ];
    vec![
        Function::new("cidrcontains", pair, Type::Bool, cidrcontains),
        Function::new(
            "cidrhost",
            [string("prefix"), number("hostnum")],
            Type::String,
            cidrhost,
        ),
        textual("cidrnetmask", &["prefix"], cidrnetmask),
        Function::new("cidrsubnet", subnet, Type::String, cidrsubnet),
        Function::new(
            "cidrsubnets",
            [string("prefix")],
            Type::list(Type::String),
            cidrsubnets,
        )
        .and_many(number("newbits")),
    ]
}

fn block(call: &Call) -> Outcome<Block> {
    Block::parse(call.text(0)).ok_or_else(|| {
        failed("an address and a prefix length, such as 10.0.0.0/16, are required")
            .quoting(call.text(0))
    })
}

fn unsigned(number: &Number) -> Option<u128> {
    number.without_minus_zero().to_string().parse().ok()
}

fn cidrcontains(call: &Call) -> Outcome {
    let (outer, text) = (block(call)?, call.text(1));
    let inner = Block::parse(text).or_else(|| Block::of_address(text));
    let inner = inner.ok_or_else(|| failed("an address or a block is required").quoting(text))?;
    let contains = outer.contains(inner);
    Ok(Value::bool(
        contains.ok_or_else(|| failed("one is IPv4 and the other IPv6"))?,
    ))
}

fn cidrhost(call: &Call) -> Outcome {
    let (block, number) = (block(call)?, call.number(1));
    let offset = if number.is_negative() {
        // The last address is number -1.
        let from_end = unsigned(&number.neg().sub(&1.into())?);
        from_end.and_then(|from_end| block.last_offset().checked_sub(from_end))
    } else {
        unsigned(number)
    };
    let host = offset
        .and_then(|offset| block.host(offset))
        .ok_or_else(|| {
            failed("the block has no such host").because(format_args!("number {number} of {block}"))
        })?;
    Ok(host.to_string().into())
}

fn cidrnetmask(call: &Call) -> Outcome {
    let mask = block(call)?
        .ipv4_mask()
        .ok_or_else(|| failed("only IPv4 has netmasks"))?;
    Ok(mask.to_string().into())
}

/// The argument at `index`, as a number of bits that the block's prefix can grow by.
fn new_bits(call: &Call, index: usize, block: Block) -> Outcome<u32> {
    let bits = u32::try_from(call.integer(index)?)
        .ok()
        .filter(|bits| *bits <= block.host_bits());
    bits.ok_or_else(|| {
        let (room, wanted) = (block.host_bits(), call.number(index));
        failed("the prefix cannot grow by that many bits")
            .because(format_args!("{block} has room for {room}, not {wanted}"))
    })
}

fn cidrsubnet(call: &Call) -> Outcome {
    let (block, number) = (block(call)?, call.number(2));
    let bits = new_bits(call, 1, block)?;
    let subnet = unsigned(number)
        .and_then(|number| block.subnet(bits, number))
        .ok_or_else(|| {
            failed("the block has no such subnet").because(format_args!(
                "{bits} new bits cannot hold the number {number}"
            ))
        })?;
    Ok(subnet.to_string().into())
}

fn cidrsubnets(call: &Call) -> Outcome {
    let block = block(call).map_err(|failure| failure.blaming(0))?;
    let mut subnets = Vec::new();
    for index in 1..call.len() {
        let bits = new_bits(call, index, block).map_err(|failure| failure.blaming(index))?;
        if !(1..=32).contains(&bits) {
            return Err(invalid(index, "a prefix must grow by 1 to 32 bits"));
        }
        let subnet = match subnets.last() {
            Some(previous) => block.subnet_after(bits, *previous),
            None => block.subnet(bits, 0),
        };
        subnets.push(
            subnet.ok_or_else(|| {
                invalid(index, "the subnets before it leave no room for this one")
            })?,
        );
    }
    Ok(Value::list(
        Type::String,
        subnets.iter().map(|subnet| subnet.to_string().into()),
    ))
}
