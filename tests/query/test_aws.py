"""One query under firma and under Terraform, and then the blocks that firma has written for it."""

import json
import re
import unittest
from concurrent.futures import ThreadPoolExecutor

from clouds.faults import action_of
from clouds.project import APPLY, on_aws
from stage.aws import aws
from stage.lab import TERRAFORM

LISTS = """
variable "team" {}

locals {
  filters = { "tag:Team" = var.team }
}

list "aws_vpc" "ours" {
  provider = aws

  config {
    dynamic "filter" {
      for_each = local.filters
      content {
        name   = filter.key
        values = [filter.value]
      }
    }
  }
}

list "aws_subnet" "inside" {
  provider         = aws
  for_each         = { for vpc in list.aws_vpc.ours.data : vpc.identity.id => vpc }
  include_resource = true
  limit            = 2

  config {
    filter {
      name   = "vpc-id"
      values = [each.key]
    }
  }
}
"""
MORE = {
    "list": {
        "aws_ssm_parameter": {"all": {"provider": "aws", "count": 1}},
        "aws_instance": {"all": {"provider": "aws"}},
    }
}
# Identities and the provider's own filters have the account.
OVERRIDE = 'provider "aws" { skip_requesting_account_id = false }'
# What Terraform writes, and the provider then refuses.
REFUSED = {
    "aws_instance": {"primary_network_interface", "network_interface_id", "ipv6_addresses", "ipv6_address_count"},
    "aws_ssm_parameter": set(),
    "aws_subnet": {"availability_zone_id", "enable_lni_at_device_index", "map_customer_owned_ip_on_launch"},
    "aws_vpc": {"ipv6_netmask_length"},
}
QUERY = "query -var team=blue"
PASSWORD = "correct-horse"


def make_objects():
    ec2 = aws().client("ec2")
    for team, subnets in [("blue", 3), ("blue", 0), ("red", 1)]:
        tags = [{"Key": "Team", "Value": team}, {"Key": "Name", "Value": f"{team} ${{é}} {subnets}"}]
        vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16", TagSpecifications=[{"ResourceType": "vpc", "Tags": tags}])
        for number in range(subnets):
            ec2.create_subnet(VpcId=vpc["Vpc"]["VpcId"], CidrBlock=f"10.0.{number}.0/24")
    ec2.run_instances(ImageId="ami-12c6146b", InstanceType="t3.micro", MinCount=1, MaxCount=1)
    aws().client("ssm").put_parameter(Name="/db/login", Value=PASSWORD, Type="SecureString")


def list_events(output):
    """Those of each list, in their order."""
    events = [json.loads(line) for line in output.splitlines()]
    events = [{**it, "@timestamp": None} for it in events if it["type"].startswith("list_")]
    return sorted(events, key=lambda it: it[it["type"]]["address"])


def found_in(events):
    return [it["list_resource_found"] for it in events if it["type"] == "list_resource_found"]


def lines_of(block, without=()):
    """Those that set something, without their alignment."""
    lines = [line.split() for line in block.splitlines()]
    return [words for words in lines if words[-1] not in ("}", "null") and words[0] not in without]


def as_firma_has_it(found):
    """Changes one of Terraform's results where firma means to differ."""
    found["config"] = lines_of(found["config"], REFUSED[found["resource_type"]])
    if found["resource_type"] == "aws_ssm_parameter":
        found["resource_object"]["value"] = None
        found["sensitive_attribute_paths"] = [".value", ".value_wo"]


class Query(unittest.TestCase):
    maxDiff = None

    def test_it_finds_what_terraform_finds_and_its_blocks_import_that(self):
        make_objects()
        ours = on_aws(aws().front, "", "6.46.0")
        ours.write("override.tf", OVERRIDE)
        ours.write("network.tfquery.hcl", LISTS)
        ours.write("more.tfquery.json", json.dumps(MORE))
        theirs = ours.copy()
        line = f"{QUERY} -json -generate-config-out=found.tf"
        with ThreadPoolExecutor(1) as beside:
            aws().front.reset()
            answers = beside.map(lambda it: theirs.run(it, TERRAFORM), ["init", line])
            text, output = ours.run(QUERY), ours.run(line)
            _, their_output = answers
        verbs = {re.match(r"[A-Z][a-z]+", action_of(it))[0] for it in aws().front.requests}
        self.assertLessEqual(verbs, {"Describe", "Get", "List"})
        self.assertEqual(list(ours.path.glob("*tfstate*")), [])
        generated = (ours.path / "found.tf").read_text()
        self.assertNotIn(PASSWORD, text + output + generated)
        self.assertIn("aws_ssm_parameter.all_0_0: ", output)

        events, expected = list_events(output), list_events(their_output)
        self.assertEqual(len(found_in(expected)), 6)
        for found in found_in(events):
            self.assertIn(f"{found['config']}\n\n{found['import_config']}\n", generated)
            found["config"] = lines_of(found["config"])
        for found in found_in(expected):
            identity = ",".join(f"{name}={value}" for name, value in found["identity"].items())
            self.assertIn(f"{found['address']}   {identity}   {found['display_name']}\n", text)
            as_firma_has_it(found)
        self.assertEqual(events, expected)

        ours.write("found.tf", re.sub(r"(value +=) null # sensitive", rf'\1 "{PASSWORD}"', generated))
        self.assertRegex(ours.run(APPLY), r"6 imported, 0 added, \d changed, 0 destroyed")
        ours.run("plan -detailed-exitcode")
