//! The address plan. It follows from positions alone, so a file needs to name no address.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use crate::{DirectionId, Family, LinkId, NodeId, Side, Topology};

impl NodeId {
    /// The source and target of all the node's traffic. Node k, from 1, has `10.200.0.k` and
    /// `fd00:200::k`; past 255, k runs on into the third byte.
    pub fn address(self, family: Family) -> IpAddr {
        let number = self.0 + 1;
        let [high, low] = number.to_be_bytes();
        match family {
            Family::V4 => Ipv4Addr::new(10, 200, high, low).into(),
            Family::V6 => Ipv6Addr::new(0xfd00, 0x200, 0, 0, 0, 0, 0, number).into(),
        }
    }
}

impl DirectionId {
    /// The address of the interface that sends into this direction. Link n, from 0, is
    /// `10.100.n.0/30` and `fd00:100:n::/126`; past 255, n runs on into the second byte.
    pub fn address(self, family: Family) -> IpAddr {
        let link = self.link().0;
        let [high, low] = link.to_be_bytes();
        let host = 1 + self.side() as u8;
        match family {
            Family::V4 => Ipv4Addr::new(10, 100 + high, low, host).into(),
            Family::V6 => Ipv6Addr::new(0xfd00, 0x100, link, 0, 0, 0, 0, host.into()).into(),
        }
    }

    /// The locally administered MAC address of that interface.
    pub fn mac(self) -> [u8; 6] {
        let [high, low] = self.link().0.to_be_bytes();
        [0x02, 0, 0, high, low, 1 + self.side() as u8]
    }
}

/// What an address of the plan belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Node(NodeId),
    /// The interface that sends into this direction.
    Interface(DirectionId),
}

impl Family {
    /// The two networks, with their prefix lengths, that all node and all link addresses lie in.
    pub fn networks(self) -> [(IpAddr, u8); 2] {
        let v6 = |group| Ipv6Addr::new(0xfd00, group, 0, 0, 0, 0, 0, 0).into();
        match self {
            Self::V4 => [
                (Ipv4Addr::new(10, 200, 0, 0).into(), 16),
                (Ipv4Addr::new(10, 96, 0, 0).into(), 11),
            ],
            Self::V6 => [(v6(0x200), 64), (v6(0x100), 32)],
        }
    }

    #[inline]
    pub fn of(address: IpAddr) -> Self {
        if address.is_ipv4() { Self::V4 } else { Self::V6 }
    }
}

impl Topology {
    pub fn node_of(&self, owner: Owner) -> NodeId {
        match owner {
            Owner::Node(node) => node,
            Owner::Interface(out) => self.near_end(out),
        }
    }

    /// If `owner` is the far interface of one of the links of `node`, the way there. That is taken
    /// whatever the routes say.
    pub fn direct_exit(&self, node: NodeId, owner: Owner) -> Option<DirectionId> {
        let Owner::Interface(out) = owner else { return None };
        Some(out.opposite()).filter(|&via| self.near_end(via) == node)
    }

    pub fn owner(&self, address: IpAddr) -> Option<Owner> {
        let (is_node, link, last) = match address {
            IpAddr::V4(address) => match address.octets() {
                [_, 200, high, low] => (true, 0, u16::from_be_bytes([high, low])),
                [_, high, low, host] => {
                    (false, u16::from_be_bytes([high.wrapping_sub(100), low]), host.into())
                }
            },
            IpAddr::V6(address) => {
                (address.segments()[1] == 0x200, address.segments()[2], address.segments()[7])
            }
        };
        let (family, position) = (Family::of(address), last.checked_sub(1)?);
        if is_node {
            let node = NodeId(position);
            return (node.index() < self.nodes().len() && node.address(family) == address)
                .then_some(Owner::Node(node));
        }
        self.links().get(usize::from(link))?;
        let direction = LinkId(link).direction(*Side::BOTH.get(usize::from(position))?);
        (direction.address(family) == address).then_some(Owner::Interface(direction))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_plan_extends_past_255() {
        assert_eq!(NodeId(0).address(Family::V4).to_string(), "10.200.0.1");
        assert_eq!(NodeId(1023).address(Family::V4).to_string(), "10.200.4.0");
        assert_eq!(NodeId(1).address(Family::V6).to_string(), "fd00:200::2");
        assert_eq!(
            LinkId(3).direction(Side::Forward).address(Family::V4).to_string(),
            "10.100.3.1"
        );
        assert_eq!(
            LinkId(4095).direction(Side::Reverse).address(Family::V4).to_string(),
            "10.115.255.2"
        );
        assert_eq!(
            LinkId(3).direction(Side::Reverse).address(Family::V6).to_string(),
            "fd00:100:3::2"
        );
    }
}
