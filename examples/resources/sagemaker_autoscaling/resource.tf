# Quotas to raise, since a rollout runs two fleets: "ml.m5.large for endpoint usage" to 8,
# and "Number of instances across active endpoints" to 8.
resource "sagemaker_deployment" "churn" {
  name               = "churn"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"

  variant {
    name          = "main"
    image         = "123456789012.dkr.ecr.us-east-1.amazonaws.com/churn:v1"
    instance_type = "ml.m5.large"
  }

  smoke_test {
    body = jsonencode({ tenure = 12 })
  }
}

resource "sagemaker_autoscaling" "churn" {
  endpoint_name = sagemaker_deployment.churn.name
  variant_name  = "main"
  min_capacity  = 1
  max_capacity  = 4

  # About 600 invocations a minute for each instance.
  target_tracking {
    target_value       = 600
    scale_out_cooldown = 60
  }
}
