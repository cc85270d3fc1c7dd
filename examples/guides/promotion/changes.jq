.resource_changes[]?
| select(.mode == "managed" and .change.actions != ["no-op"])
| select(.type | test("sagemaker_(deployment|endpoint|inference_component)$"))
| (if .change.after then "possibly a new fleet: see the warnings" else "it stops serving" end) as $otherwise
| "\(.address) (\(.change.actions | join(", "))): \(.change.after.planned_change // $otherwise)"
