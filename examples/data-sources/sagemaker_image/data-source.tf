# A deployment picks the machine image that CUDA 13 needs. Elsewhere, pass on inference_ami_version.
data "sagemaker_image" "vllm" {
  framework     = "vllm"
  version       = "0.27.1"
  instance_type = "ml.g6.2xlarge"
}

# For an image that is newer than the provider.
data "sagemaker_image" "lmi" {
  framework     = "lmi"
  tag           = "0.36.0-lmi28.0.0-cu130"
  instance_type = "ml.g6.2xlarge"
}
