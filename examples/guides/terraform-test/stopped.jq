any(.[];
  ."@testrun" == "bad_model"
  and .diagnostic.summary == "Smoke test failed"
  and (.diagnostic.detail | contains("on a candidate")))
