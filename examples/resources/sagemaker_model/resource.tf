# With name_prefix, an edit makes the new model beside the old one, which stays
# for as long as an endpoint serves it.
resource "sagemaker_model" "churn" {
  name_prefix        = "churn-"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"

  primary_container {
    image          = "123456789012.dkr.ecr.us-east-1.amazonaws.com/churn:v1"
    model_data_url = "s3://example-models/churn/v1/model.tar.gz"
    environment    = { LOG_LEVEL = "info" }
  }
}
