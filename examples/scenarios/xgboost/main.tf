data "sagemaker_image" "xgboost" {
  framework     = "xgboost"
  version       = "1.7-1"
  instance_type = "ml.m5.large"
}

# Quota to raise, since a rollout runs two fleets: "ml.m5.large for endpoint usage" to 2.
resource "sagemaker_deployment" "churn" {
  name               = "churn"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"
  variant {
    image          = data.sagemaker_image.xgboost.uri
    instance_type  = data.sagemaker_image.xgboost.instance_type
    model_data_url = "s3://example-models/churn/v1/model.tar.gz"
  }
  smoke_test {
    content_type = "text/csv"
    body         = "12,79.5,1,0"
  }
  rollout { max_error_percent = 1 }
}
