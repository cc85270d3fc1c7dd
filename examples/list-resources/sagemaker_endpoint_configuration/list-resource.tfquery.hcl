list "sagemaker_endpoint_configuration" "found" {
  provider = sagemaker

  config {
    name_contains = "churn"
  }
}
