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

  # A destroy stops this user's apps. It never deletes a space.
  force_delete_apps = true

  user_settings {
    execution_role = "arn:aws:iam::123456789012:role/analyst"
  }
}
