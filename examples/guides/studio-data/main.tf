locals {
  old_volume = "fs-0123456789abcdef0"
  old_uid    = 200001
}

resource "sagemaker_domain" "research" {
  domain_name = "research"
  auth_mode   = "IAM"
  vpc_id      = "vpc-0123456789abcdef0"
  subnet_ids  = ["subnet-0123456789abcdef0"]

  default_user_settings {
    execution_role = "arn:aws:iam::123456789012:role/studio"
  }
}

resource "sagemaker_user_profile" "analyst" {
  domain_id         = sagemaker_domain.research.id
  user_profile_name = "analyst"

  user_settings {
    # This user's old home directory, and nobody else's.
    custom_file_system_config {
      efs_file_system_config {
        file_system_id   = local.old_volume
        file_system_path = "/${local.old_uid}"
      }
    }

    # The files still belong to the old profile's POSIX user.
    custom_posix_user_config {
      uid = local.old_uid
      gid = 1001
    }
  }
}
