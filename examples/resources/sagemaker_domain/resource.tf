resource "sagemaker_domain" "research" {
  domain_name = "research"
  auth_mode   = "IAM"
  vpc_id      = "vpc-0123456789abcdef0"

  # Subnets, security groups, the role and all settings change in place.
  subnet_ids = ["subnet-0123456789abcdef0", "subnet-0fedcba9876543210"]

  default_user_settings {
    execution_role  = "arn:aws:iam::123456789012:role/studio"
    security_groups = ["sg-0123456789abcdef0"]

    jupyter_lab_app_settings {
      default_resource_spec {
        instance_type = "ml.t3.medium"
      }

      app_lifecycle_management {
        idle_settings {
          lifecycle_management    = "ENABLED"
          idle_timeout_in_minutes = 120
        }
      }
    }
  }
}
