import {
  to = sagemaker_inference_component.chat
  identity = {
    name = "chat"
  }
}
