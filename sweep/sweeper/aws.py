"""AWS, as moto plays it."""

import os
import re

from .call import NUMBER_HEADER
from .cloud import HERE, Cloud, Traces

LOG_ENTRY = re.compile(r"\n(?=\d{4}-\d\d-\d\dT)")
LOGGED_NUMBER = re.compile(NUMBER_HEADER.replace("-", "_") + r"=(\d+)")
LOGGED_TYPE = re.compile(r"tf_resource_type=(\w+)")


class Aws(Cloud):
    provider = "aws"
    configuration = HERE / "aws.tf"
    process = "moto_process"

    def variables(self, endpoint: str) -> dict[str, str]:
        ways = dict.fromkeys(["AWS_ENDPOINT_URL", "HTTP_PROXY", "HTTPS_PROXY", "TF_VAR_endpoint"], endpoint)
        no_profile = dict.fromkeys(["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"], os.devnull)
        return ways | no_profile | {"AWS_EC2_METADATA_DISABLED": "true"}

    def callers(self, traces: Traces) -> dict[int, str]:
        """The provider logs the headers of each answer, together with the type."""
        types = {}
        for entry in LOG_ENTRY.split(traces.provider_log):
            number, type_name = LOGGED_NUMBER.search(entry), LOGGED_TYPE.search(entry)
            if number and type_name:
                types[int(number[1])] = type_name[1]
        return types


AWS = Aws()
