# A new image first gets a quarter of the fleet, for ten minutes. If an alarm
# fires, SageMaker rolls back and the apply fails:
#   terraform apply -var image_tag=v2

variable "image_tag" {
  description = "The version of the image to serve."
  type        = string
  default     = "v1"
}

variable "alarm_names" {
  description = "Existing CloudWatch alarms on the endpoint, such as those of aws_cloudwatch_metric_alarm resources."
  type        = set(string)
  default     = ["checkout-5xx-errors", "checkout-latency"]
}

# Quotas to raise, since a rollout runs two fleets: "ml.c5.xlarge for endpoint usage" to 8,
# and "Number of instances across active endpoints" to 8.
resource "sagemaker_deployment" "checkout" {
  name               = "checkout"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"

  variant {
    image          = "123456789012.dkr.ecr.us-east-1.amazonaws.com/checkout:${var.image_tag}"
    instance_type  = "ml.c5.xlarge"
    instance_count = 4
  }

  smoke_test {
    body = jsonencode({ basket = [1, 2] })
  }

  deployment_config {
    blue_green_update_policy {
      termination_wait_in_seconds = 300

      traffic_routing_configuration {
        type                     = "CANARY"
        wait_interval_in_seconds = 600

        canary_size {
          type  = "CAPACITY_PERCENT"
          value = 25
        }
      }
    }

    auto_rollback_configuration {
      dynamic "alarms" {
        for_each = var.alarm_names
        content {
          alarm_name = alarms.value
        }
      }
    }
  }
}
