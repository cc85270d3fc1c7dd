list "sagemaker_inference_component" "found" {
  provider = sagemaker

  config {
    name_contains = "llama"
  }
}
