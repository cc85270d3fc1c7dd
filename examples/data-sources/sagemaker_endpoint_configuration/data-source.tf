data "sagemaker_endpoint_configuration" "fraud" {
  name = "fraud"
}

output "instance_types" {
  value = data.sagemaker_endpoint_configuration.fraud.production_variants[*].instance_type
}
