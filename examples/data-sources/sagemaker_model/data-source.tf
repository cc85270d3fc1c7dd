data "sagemaker_model" "fraud" {
  name = "fraud"
}

output "image" {
  value = data.sagemaker_model.fraud.primary_container[0].image
}
