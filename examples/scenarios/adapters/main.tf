data "sagemaker_image" "lmi" {
  framework     = "lmi"
  version       = "28.0.0"
  instance_type = "ml.g5.12xlarge" # A candidate takes one of its four GPUs.
}

# Quota to raise, since a rollout runs two fleets: "ml.g5.12xlarge for endpoint usage" to 2.
resource "sagemaker_deployment" "gpu" {
  name               = "gpu"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"
  variant {
    inference_components  = true
    instance_type         = data.sagemaker_image.lmi.instance_type
    inference_ami_version = data.sagemaker_image.lmi.inference_ami_version
  }
}

resource "sagemaker_inference_component" "base" {
  name          = "qwen"
  endpoint_name = sagemaker_deployment.gpu.name
  variant_name  = "AllTraffic"
  specification {
    container {
      image       = data.sagemaker_image.lmi.uri
      environment = { HF_MODEL_ID = "Qwen/Qwen2.5-3B-Instruct", OPTION_ENABLE_LORA = "true", OPTION_MAX_LORA_RANK = "64" }
    }
    compute_resource_requirements {
      number_of_accelerator_devices_required = 1
      min_memory_required_in_mb              = 24576
    }
    startup_parameters { container_startup_health_check_timeout_in_seconds = 1200 }
  }
  runtime_config { copy_count = 1 }
  smoke_test { body = jsonencode({ inputs = "Hello" }) }
}

resource "sagemaker_inference_component" "adapter" {
  for_each      = toset(["legal", "support"])
  name          = each.key
  endpoint_name = sagemaker_deployment.gpu.name
  specification {
    base_inference_component_name = sagemaker_inference_component.base.name
    container { artifact_url = "s3://example-models/${each.key}/v1/adapter.tar.gz" }
  }
  smoke_test { body = jsonencode({ inputs = "Hello" }) }
}
