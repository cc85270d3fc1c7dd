provider "aws" {
  default_tags {
    tags = { team = "ml", stage = "test" }
  }
}

variable "image" {
  description = "The image of the stacks whose models have generated names."
  default     = "registry.example/app:v1"
}

variable "fixed_image" {
  description = "The image of the stack whose names are all fixed."
  default     = "registry.example/app:v1"
}

locals {
  role = "arn:aws:iam::123456789012:role/serving"
  key  = "arn:aws:kms:us-east-1:123456789012:key/11111111-2222-3333-4444-555555555555"
}

# Fixed names, and a tag that overrides a default one.

resource "aws_sagemaker_model" "plain" {
  name               = "Plain"
  execution_role_arn = local.role
  tags               = { stage = "live", owner = "search" }

  primary_container {
    image          = var.fixed_image
    model_data_url = "s3://models/plain.tar.gz"
    environment    = { WORKERS = "2" }
  }
}

resource "aws_sagemaker_endpoint_configuration" "plain" {
  name = "Plain"

  production_variants {
    variant_name           = "main"
    model_name             = aws_sagemaker_model.plain.name
    instance_type          = "ml.m5.large"
    initial_instance_count = 1
  }
}

resource "aws_sagemaker_endpoint" "plain" {
  name                 = "Plain"
  endpoint_config_name = aws_sagemaker_endpoint_configuration.plain.name
  tags                 = { team = "ml", owner = "search" }
}

# Serverless, with count, and with every name generated: the variant's too.

resource "aws_sagemaker_model" "serverless" {
  count              = 2
  execution_role_arn = local.role

  primary_container {
    image = var.image
  }
}

resource "aws_sagemaker_endpoint_configuration" "serverless" {
  count = 2

  production_variants {
    model_name = aws_sagemaker_model.serverless[count.index].name

    serverless_config {
      memory_size_in_mb       = 2048
      max_concurrency         = 5
      provisioned_concurrency = count.index == 0 ? null : 2
    }
  }
}

resource "aws_sagemaker_endpoint" "serverless" {
  count                = 2
  endpoint_config_name = aws_sagemaker_endpoint_configuration.serverless[count.index].name
}

# Asynchronous, from uncompressed data, in a VPC.

resource "aws_sagemaker_model" "async" {
  execution_role_arn       = local.role
  enable_network_isolation = true

  primary_container {
    image = var.image

    model_data_source {
      s3_data_source {
        s3_uri           = "s3://models/async/"
        s3_data_type     = "S3Prefix"
        compression_type = "None"

        model_access_config {
          accept_eula = true
        }
      }
    }

    image_config {
      repository_access_mode = "Platform"
    }
  }

  vpc_config {
    security_group_ids = ["sg-1"]
    subnets            = ["subnet-1", "subnet-2"]
  }
}

resource "aws_sagemaker_endpoint_configuration" "async" {
  name_prefix = "async-"

  production_variants {
    variant_name           = "main"
    model_name             = aws_sagemaker_model.async.name
    instance_type          = "ml.g5.xlarge"
    initial_instance_count = 1
  }

  async_inference_config {
    client_config {
      max_concurrent_invocations_per_instance = 4
    }

    output_config {
      s3_output_path  = "s3://results/out"
      s3_failure_path = "s3://results/failed"
      kms_key_id      = local.key

      notification_config {
        success_topic                 = "arn:aws:sns:us-east-1:123456789012:done"
        error_topic                   = "arn:aws:sns:us-east-1:123456789012:failed"
        include_inference_response_in = ["SUCCESS_NOTIFICATION_TOPIC"]
      }
    }
  }
}

resource "aws_sagemaker_endpoint" "async" {
  name                 = "async"
  endpoint_config_name = aws_sagemaker_endpoint_configuration.async.name
}

# Several containers, with for_each; captured traffic, and a shadow or a rolling policy.

resource "aws_sagemaker_model" "multi" {
  for_each           = toset(["Serial", "Direct"])
  execution_role_arn = local.role

  container {
    container_hostname = "first"
    image              = var.image
  }

  container {
    container_hostname = "second"
    image              = "registry.example/ranker:v1"
    model_data_url     = "s3://models/ranker.tar.gz"
  }

  inference_execution_config {
    mode = each.key
  }
}

resource "aws_sagemaker_endpoint_configuration" "multi" {
  for_each    = aws_sagemaker_model.multi
  name_prefix = "multi-"
  kms_key_arn = local.key

  production_variants {
    variant_name           = "main"
    model_name             = each.value.name
    instance_type          = "ml.c5.xlarge"
    initial_instance_count = 4
  }

  dynamic "shadow_production_variants" {
    for_each = each.key == "Direct" ? ["shadow"] : []
    content {
      variant_name           = shadow_production_variants.value
      model_name             = each.value.name
      instance_type          = "ml.c5.large"
      initial_instance_count = 1
    }
  }

  data_capture_config {
    enable_capture              = each.key == "Serial" ? true : null
    initial_sampling_percentage = 20
    destination_s3_uri          = "s3://captured/multi"

    capture_options {
      capture_mode = "Output"
    }

    capture_options {
      capture_mode = "Input"
    }

    capture_content_type_header {
      json_content_types = ["application/json"]
    }
  }
}

resource "aws_sagemaker_endpoint" "multi" {
  for_each             = aws_sagemaker_endpoint_configuration.multi
  name                 = "multi-${lower(each.key)}"
  endpoint_config_name = each.value.name

  dynamic "deployment_config" {
    for_each = each.key == "Serial" ? [1] : []
    content {
      rolling_update_policy {
        wait_interval_in_seconds = 60

        maximum_batch_size {
          type  = "CAPACITY_PERCENT"
          value = 25
        }
      }
    }
  }
}

module "guarded" {
  source = "./guarded"
  image  = var.image
  role   = local.role
}
