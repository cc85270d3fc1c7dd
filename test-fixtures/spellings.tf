# Values that AWS returns in another form than they were sent in, or not at all.

locals {
  role  = "arn:aws:iam::123456789012:role/Serving"
  image = "registry.example/app:v1"
}

resource "sagemaker_model" "bare" {
  name_prefix        = "the-longest-prefix-that-is-allowed-37"
  execution_role_arn = local.role
}

resource "sagemaker_model" "nulls" {
  name                     = "Nulls"
  name_prefix              = null
  execution_role_arn       = local.role
  enable_network_isolation = null
  tags                     = { unset = null, empty = "" }

  primary_container {
    image              = local.image
    model_data_url     = "s3://bucket/model.tar.gz"
    container_hostname = null
    mode               = null
    environment        = { SET = "1", EMPTY = "", UNSET = null }

    image_config {
      repository_access_mode = "Platform"
    }
  }
}

resource "sagemaker_model" "empty" {
  execution_role_arn       = local.role
  enable_network_isolation = false
  tags                     = {}

  primary_container {
    image          = local.image
    model_data_url = "s3://bucket/models/"
    mode           = "MultiModel"
    environment    = { UNSET = null }

    multi_model_config {}
    container_metrics_config {}
  }
}

resource "sagemaker_model" "pipeline" {
  execution_role_arn = local.role

  container {
    image       = local.image
    environment = {}

    model_data_source {
      s3_data_source {
        s3_uri           = "s3://bucket/model.tar.gz"
        s3_data_type     = "S3Object"
        compression_type = "Gzip"

        model_access_config {
          accept_eula = false
        }
      }
    }
  }

  container {
    image          = local.image
    model_data_url = ""
  }

  vpc_config {
    subnets            = ["subnet-b", "subnet-a"]
    security_group_ids = ["sg-1"]
  }
}

resource "sagemaker_endpoint_configuration" "weights" {
  name = "Weights"

  production_variants {
    variant_name           = "z"
    model_name             = sagemaker_model.nulls.name
    instance_type          = "ml.m5.large"
    initial_instance_count = 1
    initial_variant_weight = 0.8
    enable_ssm_access      = false
  }

  production_variants {
    variant_name           = "a"
    model_name             = sagemaker_model.nulls.name
    instance_type          = "ml.c5.large"
    initial_instance_count = 1
    initial_variant_weight = 0
    volume_size_in_gb      = null
  }

  production_variants {
    model_name    = sagemaker_model.nulls.name
    instance_type = "ml.m5.large"
  }
}

resource "sagemaker_endpoint_configuration" "serverless" {
  production_variants {
    model_name             = sagemaker_model.nulls.name
    initial_variant_weight = 0.123456789012

    serverless_config {
      memory_size_in_mb = 1024
      max_concurrency   = 1
    }
  }
}

resource "sagemaker_endpoint_configuration" "empty" {
  production_variants {
    model_name             = sagemaker_model.nulls.name
    instance_type          = "ml.m5.large"
    initial_instance_count = 1

    managed_instance_scaling {}
    capacity_reservation_config {}
  }

  async_inference_config {
    client_config {}

    output_config {
      s3_output_path = "s3://bucket/out"

      notification_config {}
    }
  }

  data_capture_config {
    initial_sampling_percentage = 0
    destination_s3_uri          = "s3://bucket/capture"

    capture_options {
      capture_mode = "Output"
    }

    capture_options {
      capture_mode = "Input"
    }

    capture_content_type_header {}
  }

  explainer_config {}
  metrics_config {}
}

resource "sagemaker_endpoint" "weights" {
  name                 = "Weights"
  endpoint_config_name = sagemaker_endpoint_configuration.weights.name
  triggers             = {}

  deployment_config {
    auto_rollback_configuration {}
  }

  timeouts {}
}

resource "sagemaker_endpoint" "serverless" {
  name_prefix          = "serverless-"
  endpoint_config_name = sagemaker_endpoint_configuration.serverless.name
  triggers             = { unset = null }
  failure_log_lines    = 0

  deployment_config {}
}
