"""Compare what the cloud holds with what the engine knows."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from rig.cloud import Cloud

from lab import state


@dataclass(frozen=True)
class Kind:
    """How to find the objects of one resource type."""

    service: str
    call: str
    select: str  # gives [id, key] for each object; two objects with one key stand for the same instance
    attribute: str = "id"  # where the state keeps that id


KINDS = {
    "aws_vpc": Kind("ec2", "describe_vpcs", "Vpcs[?!IsDefault].[VpcId, CidrBlock]"),
    "aws_subnet": Kind("ec2", "describe_subnets", "Subnets[?!DefaultForAz].[SubnetId, CidrBlock]"),
    "aws_route_table": Kind(
        "ec2", "describe_route_tables", "RouteTables[?!(Associations[?Main])].[RouteTableId, VpcId]"
    ),
    "aws_route_table_association": Kind(
        "ec2", "describe_route_tables", "RouteTables[].Associations[] | [?!Main].[RouteTableAssociationId, SubnetId]"
    ),
    "aws_security_group": Kind(
        "ec2", "describe_security_groups", "SecurityGroups[?GroupName != 'default'].[GroupId, GroupName]"
    ),
    "aws_iam_role": Kind("iam", "list_roles", "Roles[].[RoleName, RoleName]"),
    "aws_iam_policy": Kind("iam", "list_policies", "Policies[].[Arn, PolicyName]"),
    "aws_iam_role_policy_attachment": Kind(
        "iam",
        "get_account_authorization_details",
        "RoleDetailList[?AttachedManagedPolicies].[RoleName, RoleName]",
        attribute="role",
    ),
    "aws_iam_user": Kind("iam", "list_users", "Users[].[UserName, UserName]"),
    "aws_iam_group": Kind("iam", "list_groups", "Groups[].[GroupName, GroupName]"),
}


@dataclass
class Census:
    """Apart from the count, each entry is the resource type of one object."""

    objects: int = 0
    duplicated: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)  # in the cloud, but neither in the state nor in the journal
    invented: list[str] = field(default_factory=list)  # in the state, but not in the cloud


def readable(folder: Path) -> bool:
    try:
        list(state.instances(folder))
    except ValueError:
        return False
    return True


def take(cloud: Cloud, folder: Path, journaled: list[str]) -> Census:
    """Each address in the journal accounts for one object of its type that the state lacks."""
    stored = list(state.instances(folder)) if readable(folder) else []
    doubts = Counter(_type(address) for address in journaled)
    census = Census()
    for name, kind in KINDS.items():
        key_of = dict(cloud.holds({"service": kind.service, "call": kind.call, "select": kind.select}))
        known = {instance["attributes"][kind.attribute] for address, instance in stored if _type(address) == name}
        census.objects += len(key_of)
        census.duplicated += [name] * (len(key_of) - len(set(key_of.values())))
        census.lost += [name] * (len(key_of.keys() - known) - doubts[name])
        census.invented += [name] * len(known - key_of.keys())
    return census


def _type(address: str) -> str:
    return address.partition(".")[0]
