.resource_changes[]?
| select(.mode == "managed" and .change.actions != ["no-op"])
| select(.type | test("sagemaker_(deployment|endpoint|inference_component)$"))
| "\(.address) (\(.change.actions | join(", "))): \(.change.after.planned_change // "possibly a new fleet: see the warnings")"
