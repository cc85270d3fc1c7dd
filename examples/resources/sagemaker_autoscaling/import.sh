# By endpoint/<endpoint>/variant/<variant>, or inference-component/<name>:
terraform import sagemaker_autoscaling.churn endpoint/churn/variant/main

# From another region than the provider's:
terraform import sagemaker_autoscaling.churn endpoint/churn/variant/main@eu-west-1
