variable "accept_eula" {
  description = "That you have read the model's licence, if it has one, and accept it."
  type        = bool
  default     = false
}

data "sagemaker_jumpstart_model" "llm" {
  model_id      = "huggingface-llm-mistral-7b-instruct"
  version       = "3.0.0"
  instance_type = "ml.g5.12xlarge"
  accept_eula   = var.accept_eula
}

locals {
  llm = data.sagemaker_jumpstart_model.llm
}

# Here it runs as an inference component. A deployment's variant takes the same arguments as the container.
resource "sagemaker_model" "llm" {
  name_prefix              = "llm-"
  execution_role_arn       = "arn:aws:iam::123456789012:role/sagemaker"
  enable_network_isolation = local.llm.enable_network_isolation

  primary_container {
    # For a model that comes as a package, set model_package_name in place of all of this.
    image       = local.llm.image
    environment = local.llm.environment

    model_data_source {
      s3_data_source {
        s3_uri           = local.llm.s3_uri
        s3_data_type     = local.llm.s3_data_type
        compression_type = local.llm.compression_type

        dynamic "model_access_config" {
          for_each = local.llm.gated ? [1] : []
          content {
            accept_eula = var.accept_eula
          }
        }
      }
    }

    # Some configurations bring a second artifact, such as a draft model.
    dynamic "additional_model_data_source" {
      for_each = local.llm.additional_model_data_sources
      iterator = source
      content {
        channel_name = source.value.channel_name
        s3_data_source {
          s3_uri           = source.value.s3_uri
          s3_data_type     = source.value.s3_data_type
          compression_type = source.value.compression_type
        }
      }
    }
  }
}

resource "sagemaker_deployment" "gpu" {
  name                     = "gpu"
  execution_role_arn       = "arn:aws:iam::123456789012:role/sagemaker"
  enable_network_isolation = local.llm.enable_network_isolation

  variant {
    inference_components  = true
    instance_type         = local.llm.instance_type
    inference_ami_version = local.llm.inference_ami_version
    volume_size_in_gb     = local.llm.volume_size_in_gb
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
    body         = local.llm.sample_body
    content_type = local.llm.sample_content_type
  }
}
