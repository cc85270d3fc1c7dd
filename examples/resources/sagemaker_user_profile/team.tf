# These take all their settings from the domain.
resource "sagemaker_user_profile" "team" {
  for_each          = toset(["ada", "grace"])
  domain_id         = sagemaker_domain.research.id
  user_profile_name = each.key
}
