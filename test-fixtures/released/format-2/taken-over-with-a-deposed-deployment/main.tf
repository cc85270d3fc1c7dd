
resource "sagemaker_deployment" "d" {
  name               = "live"
  execution_role_arn = "arn:aws:iam::123456789012:role/serving"
  variant {
    name           = "main"
    image          = "registry.example/app:v1"
    instance_type  = "ml.m5.large"
    instance_count = 2
  }
  smoke_test {
 body = "{}"
 attempts = 1
}

rollout {
 test_before_traffic = false
 fast_revert = false
}

}

resource "terraform_data" "dependent" {
  input = sagemaker_deployment.d.arn
  provisioner "local-exec" { command = "exit 1" }
  lifecycle { create_before_destroy = true }
}