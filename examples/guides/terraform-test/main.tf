variable "release" { default = "v1" }

# Quota to raise, since a rollout runs two fleets: "ml.m5.large for endpoint usage" to 2.
resource "sagemaker_deployment" "churn" {
  name               = "churn"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"

  variant {
    image         = "123456789012.dkr.ecr.us-east-1.amazonaws.com/churn:${var.release}"
    instance_type = "ml.m5.large"
  }

  smoke_test {
    body = jsonencode({ tenure = 12 })
  }
}
