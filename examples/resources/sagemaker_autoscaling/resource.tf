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

  # At least three instances in office hours.
  schedule {
    name         = "morning"
    expression   = "cron(0 8 ? * MON-FRI *)"
    timezone     = "Europe/Paris"
    min_capacity = 3
  }

  schedule {
    name         = "evening"
    expression   = "cron(0 19 ? * MON-FRI *)"
    timezone     = "Europe/Paris"
    min_capacity = 1
  }
}
