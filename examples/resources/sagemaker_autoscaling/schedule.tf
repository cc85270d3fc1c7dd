# Quotas to raise, since a rollout runs two fleets: "ml.c5.xlarge for endpoint usage" to 8,
# and "Number of instances across active endpoints" to 8.
resource "sagemaker_deployment" "search" {
  name               = "search"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"

  variant {
    image         = "123456789012.dkr.ecr.us-east-1.amazonaws.com/search:v1"
    instance_type = "ml.c5.xlarge"
  }

  smoke_test {
    body = jsonencode({ query = "boots" })
  }
}

resource "sagemaker_autoscaling" "search" {
  endpoint_name = sagemaker_deployment.search.name
  variant_name  = "AllTraffic"
  min_capacity  = 1
  max_capacity  = 4

  target_tracking {
    target_value = 600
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
