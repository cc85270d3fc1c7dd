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

# Quotas to raise, since a rollout runs two fleets: "ml.m5.large for endpoint usage" to 8,
# and "Number of instances across active endpoints" to 8.
resource "sagemaker_deployment" "demo" {
  name               = "demo"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"
  failure_log_lines  = 3

  variant {
    image          = var.image
    instance_type  = "ml.m5.large"
    instance_count = 4
  }

  smoke_test {
    body = jsonencode({ inputs = "hello" })
  }

  rollout {
    canary_percent    = 25
    max_error_percent = 1
  }
}

output "endpoint_name" {
  value = sagemaker_deployment.demo.name
}

# With the revision beside them, Terraform reads the releases again after each rollout.
output "history" {
  value = {
    revision = sagemaker_deployment.demo.revision
    releases = sagemaker_deployment.demo.releases
  }
}
