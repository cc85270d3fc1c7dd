# No instances. Without provisioned_concurrency and its autoscaling, the endpoint
# costs nothing while idle, and the first request waits for a cold start.

resource "sagemaker_deployment" "sentiment" {
  name               = "sentiment"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"

  variant {
    name           = "main"
    image          = "123456789012.dkr.ecr.us-east-1.amazonaws.com/sentiment:v1"
    model_data_url = "s3://example-models/sentiment/v1/model.tar.gz"

    serverless_config {
      memory_size_in_mb       = 2048
      max_concurrency         = 5 # a new account has 10 for all of its endpoints
      provisioned_concurrency = 2
    }
  }

  smoke_test {
    body = jsonencode({ inputs = "I love it" })
  }

  rollout {
    max_error_percent = 1
  }
}

resource "sagemaker_autoscaling" "sentiment" {
  endpoint_name = sagemaker_deployment.sentiment.name
  variant_name  = "main"
  min_capacity  = 1
  max_capacity  = 5

  # Keep the warm capacity about 70 percent used.
  target_tracking {
    target_value = 0.7
  }
}
