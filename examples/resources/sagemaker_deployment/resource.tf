# Quota to raise, since a rollout runs two fleets: "ml.m5.large for endpoint usage" to 2.
resource "sagemaker_deployment" "churn" {
  name               = "churn"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"

  variant {
    image          = "123456789012.dkr.ecr.us-east-1.amazonaws.com/churn:v1"
    model_data_url = "s3://example-models/churn/v1/model.tar.gz"
    instance_type  = "ml.m5.large"
  }
}
