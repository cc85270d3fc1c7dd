list "sagemaker_endpoint" "found" {
  provider = sagemaker

  config {
    name_contains = "churn"
  }
}
