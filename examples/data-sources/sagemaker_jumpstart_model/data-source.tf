data "sagemaker_jumpstart_model" "llm" {
  model_id      = "huggingface-llm-mistral-7b-instruct"
  version       = "3.12.0"
  instance_type = "ml.g5.12xlarge"
}

locals {
  llm = data.sagemaker_jumpstart_model.llm
}

# Here it runs as an inference component. To run it by itself, give the reference to a deployment's variant.
resource "sagemaker_model" "llm" {
  name_prefix        = "llm-"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"
  jumpstart          = local.llm.reference

  primary_container {
    environment = { MAX_CONCURRENT_REQUESTS = "64" } # merged into the hub's
  }
}

# Quota to raise, since a rollout runs two fleets: "ml.g5.12xlarge for endpoint usage" to 2.
resource "sagemaker_deployment" "gpu" {
  name               = "gpu"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"

  variant {
    inference_components = true
    jumpstart            = local.llm.reference
  }
}

resource "sagemaker_inference_component" "llm" {
  name          = "llm"
  endpoint_name = sagemaker_deployment.gpu.name
  variant_name  = "AllTraffic"

  specification {
    model_name = sagemaker_model.llm.name

    compute_resource_requirements {
      min_memory_required_in_mb              = local.llm.min_memory_required_in_mb
      number_of_accelerator_devices_required = local.llm.number_of_accelerator_devices_required
    }

    startup_parameters {
      model_data_download_timeout_in_seconds            = local.llm.model_data_download_timeout_in_seconds
      container_startup_health_check_timeout_in_seconds = local.llm.container_startup_health_check_timeout_in_seconds
    }
  }

  runtime_config {
    copy_count = 1
  }

  smoke_test {
    body              = local.llm.sample_body
    content_type      = local.llm.sample_content_type
    custom_attributes = local.llm.sample_custom_attributes
  }

  # The model takes all four GPUs, which leaves none for a candidate.
  rollout {
    test_before_traffic = false
  }
}
