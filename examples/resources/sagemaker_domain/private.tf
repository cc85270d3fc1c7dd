resource "sagemaker_domain" "private" {
  domain_name             = "private"
  auth_mode               = "SSO"
  vpc_id                  = "vpc-0123456789abcdef0"
  subnet_ids              = ["subnet-0123456789abcdef0"]
  app_network_access_type = "VpcOnly"

  default_user_settings {
    execution_role  = "arn:aws:iam::123456789012:role/studio"
    security_groups = ["sg-0123456789abcdef0"]
  }
}
