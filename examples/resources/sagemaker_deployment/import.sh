# By the endpoint's name, or its ARN:
terraform import sagemaker_deployment.churn churn

# From another region than the provider's:
terraform import sagemaker_deployment.churn churn@eu-west-1
