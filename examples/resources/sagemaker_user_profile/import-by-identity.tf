import {
  to = sagemaker_user_profile.analyst
  identity = {
    domain_id         = "d-abc123def456"
    user_profile_name = "analyst"
  }
}
