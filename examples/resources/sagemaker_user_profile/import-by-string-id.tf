import {
  to = sagemaker_user_profile.analyst
  id = "d-abc123def456/analyst"
}
