import {
  to = sagemaker_autoscaling.churn
  identity = {
    id = "endpoint/churn/variant/main"
  }
}
