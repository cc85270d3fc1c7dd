resource "sagemaker_model" "churn" {
  name_prefix        = "churn-"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"

  primary_container {
    image          = "123456789012.dkr.ecr.us-east-1.amazonaws.com/churn:v1"
    model_data_url = "s3://example-models/churn/v1/model.tar.gz"
  }
}

# Quota to raise, since a rollout runs two fleets: "ml.m5.large for endpoint usage" to 4.
resource "sagemaker_endpoint_configuration" "churn" {
  name_prefix = "churn-"

  production_variants {
    variant_name           = "main"
    model_name             = sagemaker_model.churn.name
    instance_type          = "ml.m5.large"
    initial_instance_count = 2
  }
}

# An edit of the model or the configuration is rolled out here in the same apply.
resource "sagemaker_endpoint" "churn" {
  name                 = "churn"
  endpoint_config_name = sagemaker_endpoint_configuration.churn.name

  # A new model must answer this before it gets any traffic.
  smoke_test {
    body = jsonencode({ tenure = 12 })
  }

  # It then gets one of the two instances' traffic, and is rolled back if it breaks the limit.
  rollout {
    canary_percent    = 50
    max_error_percent = 1
  }
}
