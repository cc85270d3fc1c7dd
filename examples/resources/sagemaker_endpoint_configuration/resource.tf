resource "sagemaker_model" "churn" {
  name_prefix        = "churn-"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"

  primary_container {
    image          = "123456789012.dkr.ecr.us-east-1.amazonaws.com/churn:v1"
    model_data_url = "s3://example-models/churn/v1/model.tar.gz"
  }
}

resource "sagemaker_endpoint_configuration" "churn" {
  name_prefix = "churn-"

  production_variants {
    variant_name           = "main"
    model_name             = sagemaker_model.churn.name
    instance_type          = "ml.m5.large"
    initial_instance_count = 2
  }

  # Keep a tenth of the requests, for monitoring.
  data_capture_config {
    enable_capture              = true
    initial_sampling_percentage = 10
    destination_s3_uri          = "s3://example-capture/churn"

    capture_options {
      capture_mode = "Input"
    }
  }
}
