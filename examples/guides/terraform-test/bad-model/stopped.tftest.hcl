run "good_model" {}

run "bad_model" {
  variables { release = "unanswering" } # The simulator fails its requests.
}
