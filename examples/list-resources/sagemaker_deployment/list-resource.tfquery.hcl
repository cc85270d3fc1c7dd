list "sagemaker_deployment" "found" {
  provider = sagemaker

  config {
    name_contains = "churn"
  }
}
