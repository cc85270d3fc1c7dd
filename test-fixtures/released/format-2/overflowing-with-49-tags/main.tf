
resource "sagemaker_deployment" "d" {
  name               = "live"
  execution_role_arn = "arn:aws:iam::123456789012:role/serving"
  variant {
    name          = "main"
    image         = "registry.example/app:v1"
    instance_type = "ml.c5.xlarge"
  }
  tags = { for i in range(49) : "k${i}" => "v" }
}
resource "sagemaker_autoscaling" "a" {
  endpoint_name = sagemaker_deployment.d.name
  variant_name  = "main"
  min_capacity  = 1
  max_capacity  = 4
  target_tracking { target_value = 5 }

}
output "arn" { value = sagemaker_autoscaling.a.arn }
