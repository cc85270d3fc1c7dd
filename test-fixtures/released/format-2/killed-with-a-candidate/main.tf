resource "sagemaker_deployment" "d" {
 name = "live"
 execution_role_arn = "arn:aws:iam::123456789012:role/serving"
variant {
 name = "main"
 image = "registry.example/app:v2"
 instance_type = "ml.m5.large"
instance_count = 4
}
rollout {
 canary_percent = 25
 max_error_percent = 1
}
smoke_test {
 body = "{}"
 attempts = 2
 }
}
