resource "aws_sagemaker_domain" "studio" {
  domain_name             = "studio"
  auth_mode               = "IAM"
  vpc_id                  = "vpc-1"
  subnet_ids              = ["subnet-1", "subnet-2"]
  app_network_access_type = "VpcOnly"
  tags                    = { owner = "search" }

  default_user_settings {
    execution_role  = local.role
    security_groups = ["sg-1"]

    sharing_settings {
      notebook_output_option = "Allowed"
      s3_output_path         = "s3://notebooks/shared"
    }

    jupyter_server_app_settings {
      default_resource_spec {
        instance_type = "system"
      }
    }

    jupyter_lab_app_settings {
      app_lifecycle_management {
        idle_settings {
          lifecycle_management        = "ENABLED"
          idle_timeout_in_minutes     = 120
          min_idle_timeout_in_minutes = 60
          max_idle_timeout_in_minutes = 240
        }
      }
    }

    custom_file_system_config {
      efs_file_system_config {
        file_system_id   = "fs-0123456789abcdef0"
        file_system_path = "/shared"
      }
    }
  }

  default_space_settings {
    execution_role = local.role
  }

  domain_settings {
    security_group_ids = ["sg-2"]

    docker_settings {
      enable_docker_access = "ENABLED"
    }
  }

  retention_policy {
    home_efs_file_system = "Retain"
  }
}

resource "aws_sagemaker_user_profile" "bare" {
  domain_id         = aws_sagemaker_domain.studio.id
  user_profile_name = "bare"
}

resource "aws_sagemaker_user_profile" "tuned" {
  domain_id         = aws_sagemaker_domain.studio.id
  user_profile_name = "Tuned"

  user_settings {
    execution_role = local.role

    kernel_gateway_app_settings {
      default_resource_spec {
        instance_type = "ml.t3.medium"
      }
    }
  }
}
