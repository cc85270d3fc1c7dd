import {
  to = sagemaker_domain.research
  id = "d-abc123def456"
}
