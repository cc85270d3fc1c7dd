# By name, or by ARN:
terraform import sagemaker_inference_component.chat chat

# From another region than the provider's:
terraform import sagemaker_inference_component.chat chat@eu-west-1
