import {
  to = sagemaker_inference_component.chat
  id = "chat"
}
