list "sagemaker_model" "found" {
  provider = sagemaker

  config {
    name_contains = "churn"
  }
}
