# Quotas to raise, since a rollout runs two fleets: "ml.m5.large for endpoint usage" to 8,
# and "Number of instances across active endpoints" to 8.
resource "sagemaker_deployment" "churn" {
  name               = "churn"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"

  variant {
    image          = "123456789012.dkr.ecr.us-east-1.amazonaws.com/churn:v1"
    model_data_url = "s3://example-models/churn/v1/model.tar.gz"
    instance_type  = "ml.m5.large"
    instance_count = 4
  }

  # A new model must answer this before it gets any traffic.
  smoke_test {
    body = jsonencode({ tenure = 12 })
  }

  # It then gets a quarter of the traffic, and is rolled back if it breaks a limit.
  rollout {
    canary_percent    = 25
    max_error_percent = 1
    max_latency_ms    = 800
  }
}
