# The variant supplies the instances, and runs no model of its own.
# Quota to raise, since a rollout runs two fleets: "ml.g5.12xlarge for endpoint usage" to 2.
resource "sagemaker_deployment" "gpu" {
  name               = "gpu"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"

  variant {
    name                 = "main"
    instance_type        = "ml.g5.12xlarge"
    inference_components = true
  }
}

resource "sagemaker_model" "chat" {
  name_prefix        = "chat-"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"

  primary_container {
    image          = "123456789012.dkr.ecr.us-east-1.amazonaws.com/llm-server:v1"
    model_data_url = "s3://example-models/chat/v1/model.tar.gz"
  }
}

resource "sagemaker_inference_component" "chat" {
  name          = "chat"
  endpoint_name = sagemaker_deployment.gpu.name
  variant_name  = "main"

  specification {
    model_name = sagemaker_model.chat.name

    compute_resource_requirements {
      number_of_accelerator_devices_required = 1
      min_memory_required_in_mb              = 16384
    }
  }

  runtime_config {
    copy_count = 2
  }

  # A new model must answer this on a third GPU before it gets any traffic.
  smoke_test {
    body = jsonencode({ inputs = "Hello" })
  }

  # It then replaces one copy at a time.
  rollout {
    step_percent      = 50
    max_error_percent = 1
  }
}
