//! A block of IPv4 or IPv6 addresses, and the arithmetic on it.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

#[derive(Clone, Copy, derive_more::Display)]
#[display("{}/{prefix}", self.address(*first))]
pub(super) struct Block {
    first: u128,
    prefix: u32,
    /// The bits in an address: 32 or 128.
    width: u32,
}

impl Block {
    /// Reads CIDR notation and clears the host bits. Terraform reads leading zeros as decimal,
    /// which `std` and `ipnet` refuse.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (address, prefix) = text.split_once('/')?;
        let (address, width) = if address.contains(':') {
            (address.parse::<Ipv6Addr>().ok()?.to_bits(), 128)
        } else {
            let octets: Option<Vec<u8>> = address.split('.').map(decimal).collect();
            (u32::from_be_bytes(octets?.try_into().ok()?).into(), 32)
        };
        let prefix = u32::from(decimal(prefix)?);
        let first = address & !ones(u32::checked_sub(width, prefix)?);
        Some(Self {
            first,
            prefix,
            width,
        })
    }

    /// The block that has only this address.
    pub(super) fn of_address(text: &str) -> Option<Self> {
        let width = if text.contains(':') { 128 } else { 32 };
        Self::parse(&format!("{text}/{width}"))
    }

    /// Whether it has every address of `other`; none if the two are of different families.
    pub(super) fn contains(self, other: Self) -> Option<bool> {
        let (outer, inner) = (self.unmapped(), other.unmapped());
        let starts_inside = inner.first & !outer.last_offset() == outer.first;
        (outer.width == inner.width).then_some(starts_inside && inner.prefix >= outer.prefix)
    }

    /// The IPv4 block that an IPv4-mapped one stands for. Any other stays as it is.
    fn unmapped(self) -> Self {
        match Ipv6Addr::from_bits(self.first).to_ipv4_mapped() {
            Some(address) if self.prefix >= 96 => Self {
                first: address.to_bits().into(),
                prefix: self.prefix - 96,
                width: 32,
            },
            _ => self,
        }
    }

    pub(super) fn host_bits(self) -> u32 {
        self.width - self.prefix
    }

    /// The address that is `offset` after the first, if the block has so many.
    pub(super) fn host(self, offset: u128) -> Option<IpAddr> {
        (offset <= self.last_offset()).then(|| self.address(self.first + offset))
    }

    pub(super) fn last_offset(self) -> u128 {
        ones(self.host_bits())
    }

    pub(super) fn ipv4_mask(self) -> Option<IpAddr> {
        (self.width == 32).then(|| self.address(!self.last_offset()))
    }

    /// One of the parts that a prefix longer by `bits` divides the block into.
    pub(super) fn subnet(self, bits: u32, number: u128) -> Option<Self> {
        let host_bits = self.host_bits().checked_sub(bits)?;
        (number <= ones(bits)).then(|| Self {
            first: self.first | number.unbounded_shl(host_bits),
            prefix: self.prefix + bits,
            ..self
        })
    }

    /// The first part with a prefix longer by `bits` that lies wholly after `previous`.
    pub(super) fn subnet_after(self, bits: u32, previous: Self) -> Option<Self> {
        let used = previous.first + previous.last_offset() - self.first;
        let overlapped = used.unbounded_shr(self.host_bits().checked_sub(bits)?);
        self.subnet(bits, overlapped.checked_add(1)?)
    }

    fn address(self, bits: u128) -> IpAddr {
        match self.width {
            32 => Ipv4Addr::from_bits(bits as u32).into(),
            _ => Ipv6Addr::from_bits(bits).into(),
        }
    }
}

fn decimal(digits: &str) -> Option<u8> {
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}

/// The number whose lowest `count` bits are set.
fn ones(count: u32) -> u128 {
    !u128::MAX.unbounded_shl(count)
}
