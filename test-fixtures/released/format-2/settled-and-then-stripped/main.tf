
resource "sagemaker_deployment" "d" {
  name               = "live"
  execution_role_arn = "arn:aws:iam::123456789012:role/serving"
  variant {
    name           = "main"
    image          = "registry.example/app:v1"
    instance_type  = "ml.m5.large"
    instance_count = 2
  }
  
}
