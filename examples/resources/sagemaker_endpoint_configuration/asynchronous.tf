resource "sagemaker_endpoint_configuration" "queued" {
  name_prefix = "churn-queued-"

  production_variants {
    variant_name           = "main"
    model_name             = sagemaker_model.churn.name
    instance_type          = "ml.m5.large"
    initial_instance_count = 1
  }

  async_inference_config {
    output_config {
      s3_output_path  = "s3://example-results/churn/"
      s3_failure_path = "s3://example-results/failures/"
    }
  }
}
