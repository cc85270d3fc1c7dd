# Two language models share the four GPUs of each instance, and scale apart. When
# both are idle their copies go, and then the last instance.

variable "release" {
  default = "v1"
}

locals {
  role = "arn:aws:iam::123456789012:role/sagemaker"
  models = {
    chat      = { gpus = 2, memory_mb = 49152, max_copies = 4 }
    summarise = { gpus = 1, memory_mb = 24576, max_copies = 2 }
  }
}

# Quotas to raise, since a rollout runs two fleets: "ml.g5.12xlarge for endpoint usage" to 6,
# and "Number of instances across active endpoints" to 6.
resource "sagemaker_deployment" "llm" {
  name               = "llm"
  execution_role_arn = local.role

  variant {
    name                 = "main"
    instance_type        = "ml.g5.12xlarge"
    inference_components = true

    managed_instance_scaling {
      status             = "ENABLED"
      min_instance_count = 0
      max_instance_count = 3
    }
  }
}

resource "sagemaker_model" "llm" {
  for_each           = local.models
  name_prefix        = "${each.key}-"
  execution_role_arn = local.role

  primary_container {
    image          = "123456789012.dkr.ecr.us-east-1.amazonaws.com/llm-server:${var.release}"
    model_data_url = "s3://example-models/${each.key}/v1/model.tar.gz"
  }
}

resource "sagemaker_inference_component" "llm" {
  for_each      = local.models
  name          = each.key
  endpoint_name = sagemaker_deployment.llm.name
  variant_name  = "main"

  specification {
    model_name = sagemaker_model.llm[each.key].name

    compute_resource_requirements {
      number_of_accelerator_devices_required = each.value.gpus
      min_memory_required_in_mb              = each.value.memory_mb
    }
  }

  runtime_config {
    copy_count = 1
  }

  smoke_test {
    body               = jsonencode({ inputs = "Hello", stream = true })
    stream             = true
    max_first_chunk_ms = 5000
  }

  rollout {
    max_error_percent = 1
  }
}

# An adapter runs in its base's copies.
resource "sagemaker_inference_component" "support" {
  name          = "support"
  endpoint_name = sagemaker_deployment.llm.name

  specification {
    base_inference_component_name = sagemaker_inference_component.llm["chat"].name

    container {
      artifact_url = "s3://example-models/support/v1/adapter.tar.gz"
    }
  }

  smoke_test {
    body = jsonencode({ inputs = "Where is my parcel?" })
  }
}

resource "sagemaker_autoscaling" "llm" {
  for_each                 = local.models
  inference_component_name = sagemaker_inference_component.llm[each.key].name
  min_capacity             = 0
  max_capacity             = each.value.max_copies

  target_tracking {
    predefined_metric = "SageMakerInferenceComponentConcurrentRequestsPerCopyHighResolution"
    target_value      = 5
  }
}
