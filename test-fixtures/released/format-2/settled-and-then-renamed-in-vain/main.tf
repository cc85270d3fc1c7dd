
resource "sagemaker_model" "m" {
  name = "app"
  execution_role_arn = "arn:aws:iam::123456789012:role/serving"
  primary_container {
    image = "registry.example/app:v1"
    
  }
  
  lifecycle { create_before_destroy = true }
}
resource "sagemaker_endpoint_configuration" "c" {
  name_prefix = "app-"
  production_variants {
    variant_name           = "main"
    model_name             = sagemaker_model.m.name
    instance_type          = "ml.m5.large"
    initial_instance_count = 1
    
  }
  
  lifecycle { create_before_destroy = true }
}
resource "sagemaker_endpoint" "e" {
  name                 = "live"
  endpoint_config_name = sagemaker_endpoint_configuration.c.name
  smoke_test {
 body = "{}"
 attempts = 2
 }
rollout {
 test_before_traffic = false
 fast_revert = false
}

}

