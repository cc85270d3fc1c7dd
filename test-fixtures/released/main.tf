# Every type, with fixed names. Beside this file lies the state that each release wrote for it.

locals {
  role  = "arn:aws:iam::123456789012:role/serving"
  image = "registry.example/app:v1"
}

resource "sagemaker_model" "m" {
  name               = "app"
  execution_role_arn = local.role
  force_delete       = false
  tags               = { team = "ml" }

  primary_container {
    image          = local.image
    model_data_url = "s3://bucket/model.tar.gz"
    environment    = { WORKERS = "2" }
  }
}

resource "sagemaker_endpoint_configuration" "c" {
  name = "app"

  production_variants {
    model_name             = sagemaker_model.m.name
    instance_type          = "ml.m5.large"
    initial_variant_weight = 0.8
  }
}

resource "sagemaker_endpoint" "e" {
  name                 = "app"
  endpoint_config_name = sagemaker_endpoint_configuration.c.name
  triggers             = { etag = "1" }
  failure_log_lines    = 0

  smoke_test {
    body = "{}"
  }
}

resource "sagemaker_deployment" "d" {
  name               = "whole"
  execution_role_arn = local.role
  triggers           = { etag = "1" }

  variant {
    image         = local.image
    environment   = { WORKERS = "2" }
    instance_type = "ml.m5.large"
  }
}

resource "sagemaker_deployment" "host" {
  name               = "host"
  execution_role_arn = local.role

  variant {
    inference_components = true
    instance_type        = "ml.m5.2xlarge"
  }
}

resource "sagemaker_inference_component" "c" {
  name          = "app"
  endpoint_name = sagemaker_deployment.host.name
  variant_name  = "AllTraffic"

  specification {
    model_name = sagemaker_model.m.name

    compute_resource_requirements {
      min_memory_required_in_mb = 1024
    }
  }

  runtime_config {
    copy_count = 1
  }
}

resource "sagemaker_autoscaling" "a" {
  inference_component_name = sagemaker_inference_component.c.name
  min_capacity             = 1
  max_capacity             = 4

  target_tracking {
    target_value = 10
  }
}

resource "sagemaker_domain" "d" {
  domain_name = "research"
  auth_mode   = "IAM"
  vpc_id      = "vpc-0123456789abcdef0"
  subnet_ids  = ["subnet-0123456789abcdef0"]

  default_user_settings {
    execution_role = local.role
  }
}

resource "sagemaker_user_profile" "p" {
  domain_id         = sagemaker_domain.d.id
  user_profile_name = "analyst"
}
