# Two weighted variants behind a canary, replaced in the order that hashicorp/aws needs.

variable "image" {}
variable "role" {}

resource "aws_sagemaker_model" "this" {
  execution_role_arn = var.role

  primary_container {
    image          = var.image
    mode           = "MultiModel"
    model_data_url = "s3://models/many/"

    multi_model_config {
      model_cache_setting = "Disabled"
    }
  }

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_sagemaker_endpoint_configuration" "this" {
  name_prefix = "guarded-"

  production_variants {
    variant_name                                      = "most"
    model_name                                        = aws_sagemaker_model.this.name
    instance_type                                     = "ml.m5.large"
    initial_instance_count                            = 4
    initial_variant_weight                            = 0.75
    volume_size_in_gb                                 = 30
    enable_ssm_access                                 = false
    container_startup_health_check_timeout_in_seconds = 600

    routing_config {
      routing_strategy = "LEAST_OUTSTANDING_REQUESTS"
    }
  }

  production_variants {
    variant_name           = "few"
    model_name             = aws_sagemaker_model.this.name
    instance_type          = "ml.m5.large"
    initial_instance_count = 2
    initial_variant_weight = 0.25
  }

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_sagemaker_endpoint" "this" {
  name                 = "guarded"
  endpoint_config_name = aws_sagemaker_endpoint_configuration.this.name

  deployment_config {
    blue_green_update_policy {
      maximum_execution_timeout_in_seconds = 1800

      traffic_routing_configuration {
        type                     = "CANARY"
        wait_interval_in_seconds = 120

        canary_size {
          type  = "CAPACITY_PERCENT"
          value = 25
        }
      }
    }

    auto_rollback_configuration {
      alarms {
        alarm_name = "errors"
      }

      alarms {
        alarm_name = "latency"
      }
    }
  }
}
