# By domain ID and name, or by ARN:
terraform import sagemaker_user_profile.analyst d-abc123def456/analyst

# From another region than the provider's:
terraform import sagemaker_user_profile.analyst d-abc123def456/analyst@eu-west-1
