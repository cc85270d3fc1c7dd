data "sagemaker_endpoint" "fraud" {
  name = "fraud"
}

output "invocation_url" {
  value = data.sagemaker_endpoint.fraud.invocation_url
}
