import {
  to = sagemaker_autoscaling.churn
  id = "endpoint/churn/variant/main"
}
