# terraform apply -invoke=action.sagemaker_roll_back.churn
action "sagemaker_roll_back" "churn" {
  config {
    endpoint_name = "churn"
    revision      = var.revision
  }
}

variable "revision" {
  description = "One of the deployment's releases. By default, the one before what serves."
  type        = string
  default     = null
}
