resource "sagemaker_model" "chat" {
  name_prefix        = "chat-"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"

  primary_container {
    image = "123456789012.dkr.ecr.us-east-1.amazonaws.com/llm-server:v1"

    model_data_source {
      s3_data_source {
        s3_uri           = "s3://example-models/chat/v1/"
        s3_data_type     = "S3Prefix"
        compression_type = "None"
      }
    }
  }
}
