import {
  to = sagemaker_domain.research
  identity = {
    id = "d-abc123def456"
  }
}
