resource "sagemaker_endpoint_configuration" "serverless" {
  name_prefix = "churn-serverless-"

  production_variants {
    variant_name = "main"
    model_name   = sagemaker_model.churn.name

    serverless_config {
      memory_size_in_mb = 2048
      max_concurrency   = 5
    }
  }
}
