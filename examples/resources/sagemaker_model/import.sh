# By name, or by ARN:
terraform import sagemaker_model.churn churn

# From another region than the provider's:
terraform import sagemaker_model.churn churn@eu-west-1
