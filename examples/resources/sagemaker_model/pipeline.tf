# Each request passes through the containers in order.
resource "sagemaker_model" "pipeline" {
  name_prefix        = "pipeline-"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"

  container {
    image = "123456789012.dkr.ecr.us-east-1.amazonaws.com/features:v1"
  }

  container {
    image          = "123456789012.dkr.ecr.us-east-1.amazonaws.com/churn:v1"
    model_data_url = "s3://example-models/churn/v1/model.tar.gz"
  }
}
