# Quotas to raise, since a rollout runs two fleets: "ml.m5.large for endpoint usage" to 8,
# and "Number of instances across active endpoints" to 8.
resource "sagemaker_deployment" "fraud" {
  name               = "fraud"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"

  variant {
    image          = "123456789012.dkr.ecr.us-east-1.amazonaws.com/fraud:v1"
    instance_type  = "ml.m5.large"
    instance_count = 4
  }

  smoke_test {
    body                     = jsonencode({ amount = 120, country = "PT" })
    max_latency_ms           = 400
    max_difference_from_live = var.max_difference
  }

  rollout {
    canary_percent    = 25
    bake_seconds      = 300
    max_error_percent = 1
    max_latency_ms    = 800
  }
}

variable "max_difference" {
  description = "Raise it for the one apply that is meant to change the answers."
  type        = number
  default     = 0.05
}
