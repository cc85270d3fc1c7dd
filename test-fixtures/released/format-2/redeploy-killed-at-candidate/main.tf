resource "sagemaker_deployment" "d" {
 name = "live"
 execution_role_arn = "arn:aws:iam::123456789012:role/serving"
variant {
 name = "main"
 image = "registry.example/app:v1"
 instance_type = "ml.m5.large"
model_data_url = "s3://models/model.tar.gz"
}
smoke_test {
 body = "{}"
 attempts = 2
 }
rollout {
 test_before_traffic = false
 fast_revert = false
}

}
action "sagemaker_redeploy" "now" {
 config {
endpoint_name = "live"
rollout {
 canary_percent = 25
 max_error_percent = 1
}
smoke_test {
 body = "{}"
 attempts = 2
 }
}
}
