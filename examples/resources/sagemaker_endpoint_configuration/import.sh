# By name, or by ARN:
terraform import sagemaker_endpoint_configuration.churn churn

# From another region than the provider's:
terraform import sagemaker_endpoint_configuration.churn churn@eu-west-1
