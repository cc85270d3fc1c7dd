# By domain ID, or by ARN:
terraform import sagemaker_domain.research d-abc123def456

# From another region than the provider's:
terraform import sagemaker_domain.research d-abc123def456@eu-west-1
