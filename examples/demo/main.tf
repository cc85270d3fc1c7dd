terraform {
  required_providers {
    sagemaker = {
      source = "tfsagemaker/sagemaker"
    }
  }
}

variable "image" {
  description = "The inference image to serve."
  type        = string
  default     = "123456789012.dkr.ecr.us-east-1.amazonaws.com/demo:v1"
}

# A new image makes a new model and a new configuration. With no lifecycle block,
# the provider still keeps the old ones until the endpoint has moved.
resource "sagemaker_model" "demo" {
  name_prefix        = "demo-"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"

  primary_container {
    image = var.image
  }
}

resource "sagemaker_endpoint_configuration" "demo" {
  name_prefix = "demo-"

  production_variants {
    variant_name           = "main"
    model_name             = sagemaker_model.demo.name
    instance_type          = "ml.m5.large"
    initial_instance_count = 1
  }
}

resource "sagemaker_endpoint" "demo" {
  name_prefix          = "demo-"
  endpoint_config_name = sagemaker_endpoint_configuration.demo.name
  failure_log_lines    = 7
}

output "endpoint_name" {
  value = sagemaker_endpoint.demo.name
}
