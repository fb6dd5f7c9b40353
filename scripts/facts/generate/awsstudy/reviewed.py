"""What is known to be wrong among the derived facts. An entry here only ever weakens a claim."""

NEVER_REPEATED = {
    # Each create makes a revision, a run or a key of its own, whatever the name.
    "aws_auditmanager_assessment_delegation",
    "aws_batch_job_definition",
    "aws_bedrockagentcore_memory_strategy",
    "aws_ecs_task_definition",
    "aws_sagemaker_model_card_export_job",
    "aws_timestreamquery_scheduled_query",
    "aws_wafv2_api_key",
    # The API's "already exists" is not known to be about the name.
    "aws_route53_zone",
    "aws_ssm_association",
    "aws_workspaces_ip_group",
    # moto makes a second object, and nothing could find the first.
    "aws_cloudfront_key_group",
    "aws_cloudfront_origin_access_control",
    "aws_glue_ml_transform",
    "aws_vpclattice_target_group",
    # The create notes the setting that it replaces, in order to restore it.
    "aws_ec2_transit_gateway_default_route_table_association",
    "aws_ec2_transit_gateway_default_route_table_propagation",
}

# The operation is called Put or Modify, but a second one fails or leaves a version behind.
NOT_OVERWRITTEN = {
    "aws_api_gateway_integration_response",
    "aws_api_gateway_method",
    "aws_api_gateway_method_response",
    "aws_ec2_managed_prefix_list_entry",
    "aws_glue_resource_policy",
    "aws_lex_bot",
    "aws_lex_bot_alias",
    "aws_lex_intent",
    "aws_lex_slot_type",
    "aws_network_interface_sg_attachment",
    "aws_s3_bucket_object",
    "aws_s3_object",
    "aws_s3tables_table_bucket_replication",
    "aws_s3tables_table_replication",
    "aws_signer_signing_profile",
    "aws_ssoadmin_permissions_boundary_attachment",
    "aws_vpc_endpoint_route_table_association",
    "aws_vpc_endpoint_security_group_association",
}

# The published form of the ARN lacks a part that the cloud chooses.
MISLEADING_ARNS = {
    "aws_alb",
    "aws_batch_job_definition",
    "aws_glue_schema",
    "aws_lb",
    "aws_secretsmanager_secret_rotation",
    "aws_timestreamquery_scheduled_query",
}

# The cloud answers with a prefix before the id, which the provider takes off.
TRIMMED_ANSWERS = {"aws_route53_delegation_set", "aws_route53_zone"}
